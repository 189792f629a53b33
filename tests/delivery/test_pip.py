"""The package as pip builds it from a git URL, where the networks are not to hand."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from made_takes import DEMO_CLIP

from limber.addon.capture.detect.networks import NETWORKS

pytestmark = [pytest.mark.delivery, pytest.mark.skipif(not shutil.which("git"), reason="needs git")]

ROOT = Path(__file__).parents[2]


def test_a_wheel_built_from_a_git_url_tracks_from_another_folder(tmp_path):
    def run(*command, **options):
        subprocess.run(command, check=True, cwd=tmp_path, **options)

    # A repository of the working tree, so that changes not yet committed are tested too.
    git = ["git", "--git-dir", tmp_path / "source.git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    run(*git, "init", "--quiet", "--bare")
    run(*git, "--work-tree", ROOT, "add", "--all")
    run(*git, "--work-tree", ROOT, "commit", "--quiet", "--no-gpg-sign", "--message", "test")
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", f"git+{(tmp_path / 'source.git').as_uri()}")
    run(sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", "site", *tmp_path.glob("*.whl"))

    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    run(tmp_path / "site" / "bin" / "limber", "track", DEMO_CLIP, "--end", "1", "-o", "walk.bvh", env=environment)
    assert (tmp_path / "walk.bvh").read_text().startswith("HIERARCHY")
    shipped = {path.stem for path in tmp_path.glob("site/limber/assets/networks/*.tflite")}
    assert shipped == {part.model for part in NETWORKS.values()}
    assert "Apache License" in (tmp_path / "site/limber/assets/networks/LICENSE").read_text()
