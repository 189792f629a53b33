"""Build the Blender extension: one self-contained zip per platform, in dist/."""

import argparse
import json
import re
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path

from networks import download_wheels, fetch_networks

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = "blender_manifest.toml"
CONTENTS = ("__init__.py", "LICENSE", "NOTICE.md", "addon", "tracking_core", "assets")
SIZE_LIMIT = 200_000_000  # bytes, at extensions.blender.org

# Only what we import. Never numpy, which would shadow Blender's own.
WHEELS = ["scipy==1.17.1", "av==18.1.1", "pillow==13.0.0", "ai-edge-litert==2.4.1"]
PYTHONS = ["3.11", "3.13"]  # Blender 4.5 and 5.0; 5.1 and 5.2
WHEEL_TAGS = {
    "linux-x64": ["manylinux_2_28_x86_64", "manylinux_2_27_x86_64"],
    "windows-x64": ["win_amd64"],
    "macos-arm64": ["macosx_14_0_arm64"],
}


def source_files() -> Iterator[Path]:
    for name in CONTENTS:
        for path in [ROOT / name, *sorted((ROOT / name).rglob("*"))]:
            if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith("."):
                yield path


def build(platform: str, pythons: list[str], folder: Path) -> Path:
    """Write the zip for one of Blender's platforms, named as Blender's own builder would name it."""
    manifest = (ROOT / MANIFEST).read_text("utf-8")
    fields = tomllib.loads(manifest)
    path = folder / f"{fields['id']}-{fields['version']}-{platform.replace('-', '_')}.zip"
    with tempfile.TemporaryDirectory(dir=folder) as name:
        scratch = Path(name)
        for python in pythons:
            download_wheels(WHEELS, python, WHEEL_TAGS[platform], scratch)
        wheels = {f"wheels/{wheel.name}": wheel for wheel in sorted(scratch.glob("*.whl"))}
        listed = json.dumps([f"./{member}" for member in wheels], indent=2)
        manifest = re.sub(r"(?m)^platforms = .*", f'platforms = ["{platform}"]\nwheels = {listed}', manifest)
        with zipfile.ZipFile(scratch / path.name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(MANIFEST, manifest)
            for source in source_files():
                archive.write(source, source.relative_to(ROOT))
            for member, wheel in wheels.items():
                archive.write(wheel, member)  # Their lists of names still shrink.
        if (size := (scratch / path.name).stat().st_size) > SIZE_LIMIT:
            raise SystemExit(f"{path.name} would be {size / 1e6:.0f} MB, over the limit of {SIZE_LIMIT / 1e6:.0f} MB")
        (scratch / path.name).replace(path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", nargs="+", choices=WHEEL_TAGS, default=list(WHEEL_TAGS))
    parser.add_argument("--python", nargs="+", default=PYTHONS, help="the Python versions of the Blenders to serve")
    parser.add_argument("--output", type=Path, default=ROOT / "dist")
    arguments = parser.parse_args()
    fetch_networks()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for platform in arguments.platform:
        path = build(platform, arguments.python, arguments.output)
        print(f"{path} ({path.stat().st_size / 1e6:.0f} MB)")


if __name__ == "__main__":
    main()
