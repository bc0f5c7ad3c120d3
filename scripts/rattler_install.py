"""Usage: rattler_install.py FILE PREFIX. Creates a conda environment on a machine with no conda client."""

from __future__ import annotations

import asyncio
import sys
from pathlib import Path

import yaml
from rattler import RepoDataRecord, VirtualPackage, install, solve


def read_environment(file: Path) -> tuple[list[str], list[str]]:
    """Its channels and its specs."""
    wanted = yaml.safe_load(file.read_text(encoding="utf-8"))
    return [channel for channel in wanted["channels"] if channel != "nodefaults"], wanted["dependencies"]


def choose_packages(channels: list[str], specs: list[str]) -> list[RepoDataRecord]:
    return list(asyncio.run(solve(channels, specs, virtual_packages=VirtualPackage.detect())))


def install_packages(packages: list[RepoDataRecord], prefix: Path) -> None:
    asyncio.run(install(packages, target_prefix=prefix, show_progress=False))


if __name__ == "__main__":
    install_packages(choose_packages(*read_environment(Path(sys.argv[1]))), Path(sys.argv[2]))
