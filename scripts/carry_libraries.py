"""Copies the libraries that installed files need out of a conda environment, so that they outlive it.

The process may hold other builds of the same libraries, such as PyTorch's OpenMP. So that neither is taken
for the other, each copy gets a name of its own (libz.so.1 becomes gw_z.so.1), and its own symbol versions.
"""

from __future__ import annotations

import argparse
import re
import subprocess
from pathlib import Path

from elf import Elf
from licences import write_licences

# A process can have only one of each. They are under the GPL, so a wheel leaves them to the system.
GCC_RUNTIME = {"libstdc++.so.6", "libgcc_s.so.1"}
MARK = "gw_"  # as long as "lib"
# Symbols with no version come from the process's first copy, such as Debian's Python's. So must the rest.
PARTLY_VERSIONED = {"gw_z.so.1", "gw_keyutils.so.1"}


class Carrier:
    def __init__(self, prefix: Path, folder: Path, left_to_system: set[str]) -> None:
        self.prefix, self.folder, self.left_to_system = prefix, folder, left_to_system
        self.carried: dict[Path, str] = {}  # a library's file in the prefix, and its new name

    def carry(self, library: Path) -> str:
        if library not in self.carried:
            elf = Elf(library)
            soname = elf.soname or library.name
            name = self.carried[library] = soname if soname in GCC_RUNTIME else MARK + soname[len("lib") :]
            if name != soname:
                make_private(elf, soname, name)
            self.write(elf, self.folder / name)
        return self.carried[library]

    def write(self, elf: Elf, path: Path) -> None:
        """Writes the file, bound to carried copies of what it needs."""
        for needed in elf.needed:
            library = (self.prefix / "lib" / needed).resolve()
            if needed not in self.left_to_system and library.is_file():
                elf.rename(needed, self.carry(library))
        if "libstdc++.so.6" in elf.needed and elf.soname not in GCC_RUNTIME:
            allow_older_libstdcxx(elf)
        for library_name, version in elf.version_needs():
            elf.hash_version(version, salt_of(library_name))
        part = path.with_name(path.name + ".part")
        part.write_bytes(self.without_prefix(elf.data))
        part.chmod(0o755)
        part.replace(path)

    def without_prefix(self, data: bytearray) -> bytearray:
        """OpenSSL loads code as files in its prefix say, and anyone might create a prefix that is gone."""
        prefix = bytes(self.prefix)
        return data.replace(prefix, b"/nonexistent".ljust(len(prefix), b"/")[: len(prefix)])


def salt_of(library_name: str) -> str:
    return MARK if library_name.startswith(MARK) and library_name not in PARTLY_VERSIONED else ""


def trim_run_path(elf: Elf, prefix: Path) -> None:
    """Takes out the folders that served only the build. CUDA's, which is not carried, stays."""

    def stays(folder: str) -> bool:
        if folder.startswith("/"):
            return not Path(folder).resolve().is_relative_to(prefix)
        return re.fullmatch(r"\$ORIGIN(.*/libraries)?", folder) is not None

    for run_path in elf.run_paths:
        elf.rename(run_path, ":".join(filter(stays, run_path.split(":"))))


def make_private(elf: Elf, soname: str, name: str) -> None:
    elf.rename(soname, name)
    for version in elf.version_definitions():
        elf.hash_version(version, salt_of(name))
    if soname == "libomp.so":
        # It aborts if Intel's OpenMP is registered under this name, lest their calls mix. Now they cannot.
        elf.data = elf.data.replace(b"__KMP_REGISTERED_LIB_", b"__GWP_REGISTERED_LIB_")


def allow_older_libstdcxx(elf: Elf) -> None:
    """Where a noexcept function throws, GCC 14 calls a new function in place of std::terminate.

    That is all that keeps oneDNN from running on the libstdc++ of GCC 11. Both end the process.
    """
    elf.rename("__cxa_call_terminate", "_ZSt9terminatev")
    elf.rename("CXXABI_1.3.15", "GLIBCXX_3.4")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, required=True, help="the conda environment")
    parser.add_argument("--into", type=Path, required=True, help="a folder on the files' run path")
    parser.add_argument("--licences", type=Path, help="for a wheel: check the licences, and put them here")
    parser.add_argument("--strip", help="the program that takes the copies' symbols out")
    parser.add_argument("files", type=Path, nargs="+", help="the installed files, which are edited")
    args = parser.parse_args()

    args.into.mkdir(exist_ok=True)
    carrier = Carrier(args.prefix.resolve(), args.into, GCC_RUNTIME if args.licences else set())
    for file in args.files:
        elf = Elf(file)
        trim_run_path(elf, carrier.prefix)
        carrier.write(elf, file)
    if args.strip:
        subprocess.run([args.strip, "--strip-unneeded", *args.into.iterdir()], check=True)
    if args.licences:
        write_licences(carrier.prefix, carrier.carried, args.licences)


if __name__ == "__main__":
    main()
