"""Checks the licences of the libraries that a wheel carries, in their packages' records, and copies them."""

from __future__ import annotations

import json
import shutil
import sys
from pathlib import Path
from typing import Any

PERMISSIVE = {
    "0BSD", "Apache-2.0", "Apache-2.0 WITH LLVM-exception", "BSD-2-Clause", "BSD-3-Clause", "bzip2-1.0.6",
    "curl", "ISC", "MIT", "Zlib",
}  # fmt: skip
# These bind only the library itself, which stays a file of its own that a user can replace.
LIBRARY_COPYLEFT = {
    "LGPL-2.0-only", "LGPL-2.0-or-later", "LGPL-2.1-only", "LGPL-2.1-or-later", "LGPL-3.0-only",
    "LGPL-3.0-or-later", "MPL-1.1",
}  # fmt: skip
# Where a record says less than the library's own header.
CORRECTIONS = {"libidn2": "GPL-2.0-or-later OR LGPL-3.0-or-later"}

PREAMBLE = """\
greenwise carries these libraries in greenwise/libraries. Each folder here has one package's licence texts.
They are conda-forge's builds: a package's info/recipe names its source and holds its patches and its script.
They are stripped, and names in them are changed, by scripts/carry_libraries.py in greenwise's source.
That script also fits another build of one to take its place.
None is taken under the GPL, whose text is here for the LGPL's sake and for programs that are not carried.
The LGPL's own texts are in gnutls/ (2.1) and nettle/ (3).
"""


def choose_licence(expression: str) -> str | None:
    """The licence that greenwise takes of those that an SPDX expression offers, if any is allowed."""
    offered = [] if "(" in expression else expression.split(" OR ")
    return next(
        (one for allowed in (PERMISSIVE, LIBRARY_COPYLEFT) for one in offered if one in allowed), None
    )


def read_packages(prefix: Path) -> list[dict[str, Any]]:
    return [json.loads(path.read_bytes()) for path in sorted(prefix.glob("conda-meta/*.json"))]


def copy_texts(package: dict[str, Any], prefix: Path, folder: Path) -> None:
    texts = Path(package["extracted_package_dir"]) / "info/licenses"
    if not texts.is_dir():
        sys.exit(f"The wheel may not carry {package['name']}, which has no licence text in {texts}.")
    shutil.copytree(texts, folder, dirs_exist_ok=True)
    for file in map(Path, package["files"]):  # PCRE2's text there only points to this one
        if file.match("share/doc/*/LICEN[CS]E*"):
            shutil.copyfile(prefix / file, folder / file.name)


def write_licences(prefix: Path, carried: dict[Path, str], folder: Path) -> None:
    """`carried` has each library's file in the prefix, and its name in the wheel."""
    notice, unowned = [PREAMBLE], dict(carried)
    for package in read_packages(prefix):
        names = sorted(unowned.pop(prefix / file) for file in package["files"] if prefix / file in unowned)
        if not names:
            continue
        name = package["name"]
        offered = CORRECTIONS.get(name) or package.get("license") or "no stated licence"
        licence = choose_licence(offered)
        if licence is None:
            sys.exit(f"The wheel may not carry {', '.join(names)}: {name} is under {offered}.")
        copy_texts(package, prefix, folder / name)
        choice = licence if licence == offered else f"{licence}, chosen from {offered}"
        notice.append(f"{name} {package['version']}: {choice}\n  {' '.join(names)}\n  {package['url']}\n")
    if unowned:
        sys.exit(f"The wheel may not carry {', '.join(map(str, unowned))}, which no package accounts for.")
    (folder / "NOTICE.txt").write_text("\n".join(notice), encoding="utf-8")
