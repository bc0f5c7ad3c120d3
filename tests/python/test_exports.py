import os
import re
import subprocess
from pathlib import Path

HEADERS = sorted((Path(__file__).parents[2] / "include/greenwise").glob("*.h"))


def test_the_library_exports_exactly_the_headers_functions():
    declared = {
        name for path in HEADERS for name in re.findall(r"^GW_API[^(]*?(\w+)\(", path.read_text(), re.M)
    }
    library = Path(os.environ["GREENWISE"]).with_name("libgreenwise.so")
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "--format=posix", library], text=True)
    assert {line.split()[0] for line in symbols.splitlines()} == declared


def test_the_headers_include_only_each_other_and_the_c_library():
    included = {name for path in HEADERS for name in re.findall(r"#include (\S+)", path.read_text())}
    own = {f"<greenwise/{path.name}>" for path in HEADERS}
    assert {name for name in included if not name.startswith("<std")} == own - {"<greenwise/greenwise.h>"}


def test_every_paragraph_of_declarations_has_a_comment():
    paragraphs = [text for path in HEADERS for text in path.read_text().split("\n\n")]
    declaring = [text for text in paragraphs if re.search(r"^(GW_API|typedef|#define GW_)", text, re.M)]
    assert declaring and [text for text in declaring if "//" not in text] == []
