"""Networks and configs as they come from other tools and other people's folders."""

import json
import math
import os
import shutil
import subprocess
from pathlib import Path

import pytest

SUMO_HOME = Path(os.environ.get("SUMO_HOME") or Path(os.environ["GREENWISE"]).resolve().parent / "sumo")
WEAVE = Path(__file__).parents[1] / "fixtures/weave"
BEARINGS = [10, 75, 160, 215, 300]


@pytest.fixture
def star(tmp_path):
    """A signal with five legs at odd angles, from OpenStreetMap's format through netconvert."""
    nodes = ['<node id="9" lat="50" lon="7"><tag k="highway" v="traffic_signals"/></node>']
    ways, flows = [], []
    for leg, bearing in enumerate(BEARINGS, 1):
        north, east = math.cos(math.radians(bearing)), math.sin(math.radians(bearing))
        nodes.append(f'<node id="{leg}" lat="{50 + north / 500}" lon="{7 + east / 320}"/>')
        tags = f'<tag k="highway" v="secondary"/><tag k="lanes" v="{4 if leg % 2 else 2}"/>'
        ways.append(f'<way id="{leg}0"><nd ref="{leg}"/><nd ref="9"/>{tags}</way>')
        flows.append(f'<flow id="f{leg}" from="{leg}0" to="-{(leg + 1) % 5 + 1}0" end="200" period="20"/>')
    (tmp_path / "map.osm").write_text(f'<osm version="0.6">{"".join(nodes + ways)}</osm>')
    (tmp_path / "map.rou.xml").write_text(f"<routes>{''.join(flows)}</routes>")
    files = '<net-file value="map.net.xml"/><route-files value="map.rou.xml"/>'
    (tmp_path / "map.sumocfg").write_text(f"<configuration>{files}</configuration>")
    convert = [SUMO_HOME / "bin/netconvert", "--osm-files=map.osm", "--output-file=map.net.xml"]
    subprocess.run(
        convert, cwd=tmp_path, env={**os.environ, "SUMO_HOME": SUMO_HOME}, check=True, capture_output=True
    )
    return "map.sumocfg"


def test_a_five_leg_junction_from_openstreetmap_is_controlled(greenwise, star):
    assert "netconvert" in greenwise.error("check", "map.osm")
    assert "randomTrips.py" in greenwise.error("check", "map.net.xml")
    result = greenwise.json("run", star, "--controller=critic")
    assert result["vehicles"]["finished"] == 50
    assert (result["safety"]["violations"], result["safety"]["fallbacks"]) == (0, 0)
    assert result["decisions"] > 10


@pytest.mark.parametrize("folder", ["mes données", "mes données/", "./mes données//", "ABSOLUTE"])
def test_a_configs_folder_may_be_spelt_any_way_and_run_from_anywhere(greenwise, tmp_path, folder):
    data = shutil.copytree(WEAVE, tmp_path / "projet/mes données")
    config = json.loads((data / "config.json").read_text())
    config["dir"] = folder.replace("ABSOLUTE", str(data))
    (tmp_path / "projet/c.json").write_text(json.dumps(config))
    expected = greenwise.json("check", WEAVE / "config.json")["counts"]
    assert greenwise.json("check", "projet/c.json")["counts"] == expected
    for name in ("flow.json", "roadnet.json"):
        (data / name).unlink()
        message = greenwise.error("run", "projet/c.json", "--controller=plan")
        assert str(tmp_path / "projet") in message
        assert name in message


def test_weaving_in_a_jam_under_frequent_changes_lasts_for_hours(greenwise, tmp_path):
    flows = json.loads((WEAVE / "flow.json").read_text())
    (tmp_path / "f.json").write_text(json.dumps([{**flow, "interval": 2, "endTime": -1} for flow in flows]))
    run = ["run", f"--roadnet={WEAVE}/roadnet.json", "--flow=f.json", "--controller=random"]
    hour, day = (greenwise.json(*run, f"--duration={hours * 3600}") for hours in (1, 12))
    assert day["vehicles"]["entered"] < day["vehicles"]["due"] / 2
    assert day["vehicles"]["finished"] == pytest.approx(12 * hour["vehicles"]["finished"], rel=0.15)
    assert "standstill" not in day
