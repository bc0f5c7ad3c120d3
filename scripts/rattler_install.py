"""Usage: rattler_install.py FILE PREFIX. Creates a conda environment on a machine with no conda client."""

import asyncio
import sys
from pathlib import Path

import yaml
from rattler import VirtualPackage, install, solve


async def create(file: Path, prefix: Path) -> None:
    wanted = yaml.safe_load(file.read_text(encoding="utf-8"))
    channels = [channel for channel in wanted["channels"] if channel != "nodefaults"]
    records = await solve(channels, wanted["dependencies"], virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2])))
