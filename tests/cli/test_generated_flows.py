"""`--flow random`, for a network that came with no demand."""

import json

import pytest
from tee import TWO_PHASES, write_tee


@pytest.fixture
def roadnet(tmp_path):
    return write_tee(tmp_path, TWO_PHASES)[0]


def edit_network(folder, change):
    network = json.loads((folder / "my café.json").read_text())
    change(network)
    (folder / "my café.json").write_text(json.dumps(network))


def test_a_network_alone_is_offered_generated_flows(greenwise, roadnet, tmp_path):
    assert "--flow random" in greenwise.error("run", roadnet, "--controller=fixed", status=2)
    (tmp_path / "c.json").write_text('{"grid": {"load_vph": 200, "surge": 0}}')
    run = ["run", roadnet, "--flow=random", "--controller=actuated", "--config=c.json", "--duration=7200"]
    result = greenwise.json(*run)
    assert result["vehicles"]["due"] == pytest.approx(3 * 200 * 2, rel=0.1)
    assert result["vehicles"]["finished"] > 0.97 * result["vehicles"]["due"]
    assert result["settings"]["grid"]["load_vph"] == 200
    assert greenwise.json(*run)["scenario_fingerprint"] == result["scenario_fingerprint"]
    assert greenwise.json(*run, "--seed=1")["scenario_fingerprint"] != result["scenario_fingerprint"]


def test_each_seed_of_a_comparison_has_its_own(greenwise, roadnet):
    words = [roadnet, "--flow=random", "--controller=fixed", "--duration=600"]
    compared = greenwise.json("compare", *words, "--seeds=2", "--out=out")
    assert (
        compared["results"][0]["runs"][1]["delay_s"] == greenwise.json("run", *words, "--seed=1")["delay_s"]
    )
    assert "its own demand" in greenwise("compare", *words, "--seeds=2").stdout


def test_the_edge_is_found_where_no_junction_is_virtual(greenwise, roadnet, tmp_path):
    marked = greenwise.json("check", roadnet, "--flow=random")["counts"]["trips"]

    def unmark(network):
        for junction in network["intersections"]:
            junction.update(
                virtual=False, width=junction.get("width", 0), roadLinks=junction.get("roadLinks", [])
            )

    edit_network(tmp_path, unmark)
    assert greenwise.json("check", roadnet, "--flow=random")["counts"]["trips"] == marked


def test_a_network_that_cannot_be_crossed_is_refused(greenwise, roadnet, tmp_path):
    edit_network(tmp_path, lambda network: network["intersections"][0].update(roadLinks=[], virtual=True))
    assert "no trips can be drawn" in greenwise.error("check", roadnet, "--flow=random")


def test_a_plan_can_be_made_for_them(greenwise, roadnet):
    words = [roadnet, "--flow=random", "--duration=300"]
    greenwise("retime", *words, "--budget=40", "--seeds=2", "--out=plan")
    assert greenwise.json("run", *words, "--controller=fixed:plan")["safety"]["violations"] == 0
