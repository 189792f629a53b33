"""Real clips with no truth, against the facts of real.toml."""

import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path

from limber.addon.capture.take_file import read_take_file

from .common import Bench, Figures
from .copies import cropped
from .facts import Facts
from .runs import TRACK


def real_table(bench: Bench, extra: Sequence[str]) -> dict[str, Figures]:
    """A row for each clip, and one for each fact that fails."""
    rows: dict[str, Figures] = {}
    for name, clip in tomllib.loads(Path(__file__).with_name("real.toml").read_text()).items():
        folder = bench.clips if "source" in clip else bench.shared / "real"
        if folder is None:
            print(f"{name}: left out, for want of --clips", file=sys.stderr)
            continue
        with tempfile.TemporaryDirectory() as scratch:
            video, out = folder / clip["path"], Path(scratch, "out.limber")
            video = cropped(video, Path(scratch, "crop.mp4"), clip["crop"]) if "crop" in clip else video
            done = subprocess.run([*TRACK, video, "-o", out, *extra], capture_output=True, text=True, check=False)
            if done.returncode:  # Where there is no whole body to see, a refusal is right.
                refused = done.returncode == 2 and "nobody" in done.stderr
                verdicts = {fact: (done.returncode, refused and fact == "no_legs_in_view") for fact in clip["facts"]}
            else:
                facts = Facts(read_take_file(out).take, done.stderr.splitlines())
                verdicts = {fact: getattr(facts, fact)() for fact in clip["facts"]}
        rows[name] = {"facts": len(verdicts), "hold": sum(holds for _, holds in verdicts.values())}
        rows |= {
            f"  FAILS {name}: {fact}": {"measured": value} for fact, (value, holds) in verdicts.items() if not holds
        }
    return rows
