"""Packaging. The wheel carries `configs/` inside the package, where `reidtools::` finds it."""

from pathlib import Path

from setuptools import find_packages, setup


def requirements(name: str) -> list[str]:
    lines = Path("requirements", f"{name}.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


extras = {file.stem: requirements(file.stem) for file in Path("requirements").glob("*.txt") if file.stem != "runtime"}
config_folders = sorted({file.parent for file in Path("configs").rglob("*.py")})

setup(
    packages=find_packages(include=["reidtools*"]) + [".".join(("reidtools", *each.parts)) for each in config_folders],
    package_dir={"reidtools": "reidtools", "reidtools.configs": "configs"},
    package_data={"": ["*.yml", "templates/*.html", "py.typed"]},
    install_requires=requirements("runtime"),
    extras_require=extras,
)
