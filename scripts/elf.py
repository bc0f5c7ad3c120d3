"""Reads and edits the names in an ELF file's dynamic linking tables. Nothing moves, so none can grow."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

SHT_DYNAMIC, SHT_GNU_VERDEF, SHT_GNU_VERNEED = 6, 0x6FFFFFFD, 0x6FFFFFFE
DT_NEEDED, DT_SONAME, DT_RPATH, DT_RUNPATH = 1, 14, 15, 29


class Version(NamedTuple):
    name: str
    hash_at: int


class Elf:
    def __init__(self, path: Path) -> None:
        self.data = bytearray(path.read_bytes())
        if not self.data.startswith(b"\x7fELF\x02\x01"):
            raise ValueError(f"{path} is not a 64-bit, little-endian ELF file")
        table, entry_size, count = struct.unpack_from("<Q10xHH", self.data, 0x28)
        headers = [struct.unpack_from("<4xI16xQQI", self.data, table + i * entry_size) for i in range(count)]
        self._sections = {kind: slice(start, start + size) for kind, start, size, _ in headers}
        _, start, size, _ = headers[next(link for kind, _, _, link in headers if kind == SHT_DYNAMIC)]
        self._strings = slice(start, start + size)

    def _word(self, at: int) -> int:
        return int.from_bytes(self.data[at : at + 4], "little")

    def _string(self, offset: int) -> str:
        start = self._strings.start + offset
        return self.data[start : self.data.index(0, start)].decode()

    def _start(self, section: int) -> int:
        return int(self._sections[section].start) if section in self._sections else 0

    def _chain(self, at: int, next_at: int) -> Iterator[int]:
        """The places of records that each hold the distance to the next, or 0."""
        while at:
            yield at
            distance = self._word(at + next_at)
            at = at + distance if distance else 0

    def _names(self, wanted_tag: int) -> list[str]:
        entries = struct.iter_unpack("<qQ", self.data[self._sections[SHT_DYNAMIC]])
        return [self._string(offset) for tag, offset in entries if tag == wanted_tag]

    @property
    def needed(self) -> list[str]:
        return self._names(DT_NEEDED)

    @property
    def soname(self) -> str | None:
        return next(iter(self._names(DT_SONAME)), None)

    @property
    def run_paths(self) -> list[str]:
        return self._names(DT_RPATH) + self._names(DT_RUNPATH)

    def rename(self, old: str, new: str) -> None:
        """Renames a library, a symbol that is imported, a version or a run path."""
        if len(new) > len(old):
            raise ValueError(f"{new} does not fit in the place of {old}")
        padded = new.ljust(len(old), "\0")
        strings = self.data[self._strings]
        self.data[self._strings] = strings.replace(f"\0{old}\0".encode(), f"\0{padded}\0".encode())

    def version_needs(self) -> Iterator[tuple[str, Version]]:
        """Each library, with each version of its symbols that the file asks for."""
        for need in self._chain(self._start(SHT_GNU_VERNEED), next_at=12):
            for version in self._chain(need + self._word(need + 8), next_at=12):
                yield (
                    self._string(self._word(need + 4)),
                    Version(self._string(self._word(version + 8)), version),
                )

    def version_definitions(self) -> Iterator[Version]:
        for definition in self._chain(self._start(SHT_GNU_VERDEF), next_at=16):
            names = definition + self._word(definition + 12)
            yield Version(self._string(self._word(names)), definition + 8)

    def hash_version(self, version: Version, salt: str) -> None:
        """The loader takes two versions for the same only if both their names and their hashes agree."""
        struct.pack_into("<I", self.data, version.hash_at, name_hash(salt + version.name))


def name_hash(name: str) -> int:
    """The System V ABI's."""
    value = 0
    for byte in name.encode():
        value = (value << 4) + byte
        value = (value ^ ((value & 0xF0000000) >> 24)) & 0x0FFFFFFF
    return value
