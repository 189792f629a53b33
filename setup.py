"""What pyproject.toml cannot say: the repository's root is the package, and the build fetches the networks."""

import runpy
import tomllib
from pathlib import Path

from setuptools import find_namespace_packages, setup
from setuptools.command.build_py import build_py


class BuildWithNetworks(build_py):
    def run(self) -> None:
        runpy.run_path("tools/networks.py", run_name="__main__")
        super().run()


setup(
    version=tomllib.loads(Path("blender_manifest.toml").read_text("utf-8"))["version"],
    package_dir={"limber": "."},
    packages=[
        "limber",
        *(
            f"limber.{name}"
            for name in find_namespace_packages(include=["addon*", "tracking_core*"], exclude=["*__pycache__"])
        ),
    ],
    package_data={"limber": ["assets/**/*"]},
    include_package_data=False,
    cmdclass={"build_py": BuildWithNetworks},
)
