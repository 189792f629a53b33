"""Run the demo, the tests, a small benchmark or the static checks, in a virtual environment that this sets up."""

import argparse
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / f".venv-{sys.version_info.major}.{sys.version_info.minor}"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def run(program: str, *arguments: str, cwd: Path | None = ROOT) -> None:
    if status := subprocess.run([PROGRAMS / program, *arguments], cwd=cwd).returncode:
        sys.exit(status)


def install(extras: str = "") -> None:
    if not ENVIRONMENT.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    print(f"Installing into {ENVIRONMENT}", flush=True)
    run("python", "tools/networks.py")
    run("python", "-m", "pip", "install", "--quiet", "--editable", f".{extras}")


def demo(*arguments: str) -> None:
    install()
    run("limber", "demo", *arguments, cwd=None)


def test(*arguments: str) -> None:
    install("[test]")
    run("pytest", *arguments)


def benchmark(*arguments: str) -> None:
    install()
    run("python", "tools/small_benchmark.py", *arguments)


def lint() -> None:
    install("[lint,test]")  # What mypy finds depends on the numpy that the tests pin.
    run("ruff", "check")
    run("ruff", "format", "--check")
    # These two find a package by its folder's name, and a clone can have any.
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "limber").symlink_to(ROOT, target_is_directory=True)
        run("mypy", "--config-file", "limber/pyproject.toml", cwd=Path(scratch))
        run("lint-imports", "limber/pyproject.toml", cwd=Path(scratch))


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Limber needs Python 3.11 or later")
    tasks = {"demo": demo, "test": test, "benchmark": benchmark, "lint": lint}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on to `limber` or pytest")
    options = parser.parse_args()
    tasks[options.task](*options.arguments)
