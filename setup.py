"""Finds the packages, which pyproject.toml cannot do while it also maps rules/ and schemas/ into vmlint."""

from setuptools import find_packages, setup

DATA = {"vmlint.rules": "rules", "vmlint.schemas": "schemas"}

setup(
    packages=[*find_packages(include=["vmlint", "vmlint.*"]), *DATA],
    package_dir={"vmlint": "vmlint", **DATA},
    package_data={"": ["py.typed", "*.yaml", "*/*.yaml", "*.json", "templates/*"]},
    include_package_data=False,
)
