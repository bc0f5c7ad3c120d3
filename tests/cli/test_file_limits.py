"""Each reader refuses a file past the size or the nesting that docs/formats.md states."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RUN = "run grid:1x1 --duration=10 --threads=1 --controller="
MIB = 1 << 20

# The file, the words that read it, its row in the manual, and its limits of size and nesting.
READERS = [
    ("f.json", "check grid:1x1 --config=f.json", "[Settings]", "1 MiB", 2048),
    ("f.json", "check f.json", "[CityFlow's", "1 GiB", 64),
    ("f.json", "check --roadnet=f.json --flow=random", "[CityFlow's", "1 GiB", 64),
    ("é/junction.json", "check é", "[`junction.json`]", "1 GiB", 64),
    ("f.csv", "import f.csv", "[Counts]", "512 MiB", None),
    ("f.json", RUN + "fixed:f.json", "[A timing plan]", "64 MiB", 2048),
    ("f.json", RUN + "replay:f.json", "[A decision log]", "16 MiB", 2048),
    ("é/summary.json", "rank é", "[The folder of a count]", "16 MiB", 2048),
    ("f", "serve grid:1x1 --controller=fixed --port=0 --out=a --token-file=f", "[A token]", "4 KiB", None),
    ("m/greenwise.json", RUN + "dglight:m", "[`greenwise.json`, `training", "16 MiB", 2048),
    ("m/config.json", RUN + "dglight:m", "[`config.json`", "16 MiB", 2048),
    ("m/tokenizer.json", RUN + "dglight:m", "[`tokenizer.json`]", "256 MiB", 2048),
    ("m/tokenizer_config.json", RUN + "dglight:m", "[`tokenizer_config.json`", "64 MiB", 2048),
]


@pytest.mark.parametrize(("name", "words", "row", "size", "depth"), READERS)
def test_a_file_past_its_limits_is_refused(greenwise, tmp_path, name, words, row, size, depth):
    assert re.search(
        rf"^\| {re.escape(row)}.*\| {size}", (ROOT / "docs/formats.md").read_text(), re.MULTILINE
    )
    if name.startswith("m/"):
        shutil.copytree(ROOT / "models/dglight-field", tmp_path / "m")
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    number, unit = size.split()
    limit_bytes = int(number) * {"KiB": 1024, "MiB": MIB, "GiB": 1024 * MIB}[unit]
    with path.open("wb") as file:
        file.truncate(limit_bytes + 1)
    assert re.search(
        f"{name}: .*over the limit of {limit_bytes / MIB:g} MiB", greenwise.error(*words.split())
    )
    if depth:
        path.write_text('{"a":' * (depth + 1) + "1" + "}" * (depth + 1))
        assert re.search(f"{name}: .*({depth:,}|depth)", greenwise.error(*words.split()))
