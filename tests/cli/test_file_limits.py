"""Each reader refuses a file past the size or the nesting that docs/formats.md states."""

import re
import shutil
from pathlib import Path

import pytest
from footage import Canvas
from tiny_detector import make_detector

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
    ("m/chat_template.jinja", RUN + "dglight:m", "[`tokenizer_config.json`", "64 MiB; 1 MiB", None),
    ("m/generation_config.json", RUN + "dglight:m", "[`config.json`", "16 MiB", 2048),
    ("f.json", "count f.png --detector=f.onnx --lanes=f.json", "[Lane outlines]", "256 MiB", 2048),
]


@pytest.mark.parametrize(("name", "words", "row", "size", "depth"), READERS)
def test_a_file_past_its_limits_is_refused(greenwise, tmp_path, name, words, row, size, depth):
    assert re.search(
        rf"^\| {re.escape(row)}.*\| {size}", (ROOT / "docs/formats.md").read_text(), re.MULTILINE
    )
    if name.startswith("m/"):
        shutil.copytree(ROOT / "models/dglight-field", tmp_path / "m")
    if words.startswith("count"):
        make_detector(tmp_path / "f.onnx")
        Canvas(64, 64).save(tmp_path / "f.png")
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    number, unit = size.split()[-2:]
    limit_bytes = int(number) * {"KiB": 1024, "MiB": MIB, "GiB": 1024 * MIB}[unit]
    with path.open("wb") as file:
        file.truncate(limit_bytes + 1)
    assert re.search(
        f"{name}: .*over the limit of {limit_bytes / MIB:g} MiB", greenwise.error(*words.split())
    )
    if depth:
        path.write_text('{"a":' * (depth + 1) + "1" + "}" * (depth + 1))
        assert re.search(f"{name}: .*({depth:,}|depth)", greenwise.error(*words.split()))


@pytest.mark.parametrize(
    ("inside", "words"),
    [("<a>" * 64 + "</a>" * 64, "64"), (f'<a b="{"x" * 33 * MIB}"/>', "over the limit of 32 MiB")],
    ids=["deep", "long"],
)
def test_sumos_xml_past_its_limits_is_refused(greenwise, tmp_path, inside, words):
    (tmp_path / "f.sumocfg").write_text(f"<configuration>{inside}</configuration>")
    assert re.search(f"f.sumocfg:1: .*{words}", greenwise.error("check", "f.sumocfg"))


def test_weights_with_too_long_a_header_are_refused(greenwise, tmp_path):
    shutil.copytree(ROOT / "models/critic-field", tmp_path / "m")
    with (tmp_path / "m/critic.safetensors").open("wb") as file:
        file.write((10**8 + 1).to_bytes(8, "little"))
        file.truncate(10**8 + 9)
    assert "over the limit of 100 MB" in greenwise.error(*(RUN + "critic:m").split())


def test_a_post_that_nests_too_deep_is_refused(serve):
    assert "64 levels" in serve().refuses(b"[" * 65 + b"]" * 65, 400)["message"]
