"""A learned controller without :MODEL takes the model in models/ beside the program."""

import json
import shutil

import pytest

RUN = ("run", "grid:1x1", "--duration", 120, "--threads", 1)


@pytest.fixture
def installed(greenwise, tmp_path):
    """A copy of the program, with a barely trained critic for the field protocol as its only model."""
    (tmp_path / "tiny.json").write_text(json.dumps({"critic": {"rounds": 1, "episodes": 1}}))
    greenwise("train", "critic", *RUN[1:], "--config", "tiny.json", "--out", "install/models/critic-field")
    greenwise.program = shutil.copy(greenwise.program, tmp_path / "install")
    return greenwise


def test_the_model_is_found_through_a_link_and_after_a_move(installed, tmp_path):
    named = installed.json(*RUN, "--controller", "critic:install/models/critic-field")
    (tmp_path / "install").rename(tmp_path / "moved")
    installed.program = tmp_path / "link"
    installed.program.symlink_to("moved/greenwise")
    shipped = installed.json(*RUN, "--controller", "critic", "--out", "out")
    assert shipped["controller"] == "critic"
    assert shipped["model_fingerprint"] == named["model_fingerprint"]
    for name in ("summary.json", "decisions.jsonl"):
        assert "moved" not in (tmp_path / "out" / name).read_text()


def test_a_model_that_does_not_ship_is_refused(installed):
    for method, protocol in (("critic", "llmlight"), ("dglight", "field")):
        message = installed.error(*RUN, "--controller", method, "--protocol", protocol)
        assert f"no {method} model ships for the {protocol} protocol" in message
        assert f"greenwise train {method}" in message


def test_only_settings_that_change_a_decisions_meaning_are_refused(installed, tmp_path):
    (tmp_path / "limit.json").write_text(json.dumps({"protocol": {"service_limit_s": 90}}))
    installed(*RUN, "--controller", "critic", "--config", "limit.json")
    (tmp_path / "slow.json").write_text(json.dumps({"protocol": {"decision_s": 10}}))
    message = installed.error(*RUN, "--controller", "critic", "--config", "slow.json")
    assert "changed protocol.decision_s" in message
    assert str(tmp_path) not in message


def test_an_empty_model_is_not_the_shipped_one(greenwise):
    assert "names no model" in greenwise.error(*RUN, "--controller", "critic:", status=2)
