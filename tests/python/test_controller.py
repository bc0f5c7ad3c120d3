"""tests/api/test_pilot.c holds that the observation and the lights are those of a run."""

from pathlib import Path

import greenwise
import pytest

JUNCTION = "intersection_1_1"
TOWN = Path(__file__).parents[1] / "fixtures/sumo/town.sumocfg"


def lanes_of(controller):
    return {lane.name: lane for lane in controller.network.signals[0].lanes}


def test_a_change_is_cleared_and_explained():
    controller = greenwise.Controller("grid:1x1", "maxpressure")
    lane = lanes_of(controller)["NT"]
    shown = [controller.step(100 + t, [(lane.id, 7, lane.length_m - 1, 0)])[JUNCTION] for t in range(12)]
    assert [(lights.phase, lights.light_phase, bool(lights.yellow)) for lights in shown] == (
        [("ETWT", 1, False)] * 5
        + [("NTST", 0, True)] * 3
        + [("NTST", 0, False)] * 2
        + [("NTST", 2, False)] * 2
    )
    assert [lights.until_s for lights in shown] == [105] * 5 + [108] * 3 + [110] * 2 + [115] * 2
    assert [t for t, lights in enumerate(shown) if lights.decided] == [5]
    assert "NTST" in shown[5].reason


@pytest.mark.parametrize("told", ["vehicles", "queue", "failed detector", "no detector"])
def test_the_guard_serves_a_lane_that_the_controller_neglects(told):
    controller = greenwise.Controller("grid:1x1", lambda seen: "ETWT")
    lanes = lanes_of(controller)
    queue = {lane.id: 0 for name, lane in lanes.items() if name != "NL" and told != "no detector"}
    if told == "queue":
        queue[lanes["NL"].id] = 1
    for t in range(121):
        if told == "vehicles":
            lights = controller.step(t, [(lanes["NL"].id, "car", 20, 0)])[JUNCTION]
        else:
            lights = controller.step_lanes(t, queue=queue)[JUNCTION]
        if lanes["NL"].movements[0] in lights.green:
            break
    assert 100 < t < 121 and "NL" in lights.phase and lights.overridden and lights.violations == 0


def test_lanes_may_be_reported_only_when_a_decision_is_due():
    controller = greenwise.Controller("grid:1x1", "maxpressure", protocol="llmlight")
    lanes = lanes_of(controller)
    for t, (name, phase) in enumerate([("NL", "NLSL"), ("ST", "NTST"), ("EL", "ELWL")]):
        queue = {lane.id: 4 * (lane.name == name) for lane in lanes.values()}
        arrivals = {lanes["ET"].id: [0, 2, 0, 0, 0, 0, 0, 1]}
        assert controller.step_lanes(30 * t, queue=queue, arrivals=arrivals)[JUNCTION].phase == phase
        seen = controller.observation[0]
        assert seen.queue.tolist() == list(queue.values()) and seen.time_s == 30 * t
        assert seen.moving[1] == 3 and seen.arrivals[1].tolist() == arrivals[lanes["ET"].id]


def test_a_refused_report_changes_nothing():
    controller = greenwise.Controller("grid:1x1", protocol="llmlight")
    lane = lanes_of(controller)["EL"].id
    controller.step(0, [])
    good = (lane, "a", 10, 0)
    for time_s, bad, kind, words in [
        (30, ("elm", "b", 1, 0), greenwise.InputError, 'vehicle "b".* no lane "elm"'),
        (30, good, greenwise.InputError, "twice"),
        (30, (lane, "b", 5000, 0), greenwise.InputError, "position"),
        (30, (lane, "b", 1, float("nan")), greenwise.InputError, "speed"),
        (30, (lane, "b"), TypeError, "a vehicle is"),
        (30, (lane, "b", "1.0", 0), TypeError, "a vehicle is .* not .*'b', '1.0'"),
        (0, (lane, "b", 1, 0), greenwise.InputError, "new episode"),
        (29.5, (lane, "b", 1, 0), greenwise.InputError, "whole number"),
    ]:
        with pytest.raises(kind, match=words):
            controller.step(time_s, [good, bad])
    controller.step(30, [good])
    assert controller.observation.queue.sum() == 1
    with pytest.raises(TypeError, match="queue must be a dict by lane id"):
        controller.step_lanes(31, queue=[1] * 12)
    with pytest.raises(TypeError, match=f"not .'{lane}', None"):
        controller.step_lanes(31, queue={lane: None})
    with pytest.raises(greenwise.UsageError, match="never of both"):
        controller.step_lanes(31, queue={lane: 1})


def test_a_controller_that_has_failed_is_spent():
    controller = greenwise.Controller("grid:1x1", lambda seen: controller.step(1, []), protocol="llmlight")
    with pytest.raises(greenwise.UsageError, match="middle of a step"):
        controller.step(0, [])
    with pytest.raises(greenwise.RunError, match="cannot go on"):
        controller.step(1, [])


def test_it_runs_every_signal():
    with pytest.raises(greenwise.UsageError, match="runs every signal"):
        greenwise.Controller("grid:2x2", signals=JUNCTION)


def test_sumo_gets_the_letters_of_its_own_plan():
    controller = greenwise.Controller(TOWN, "fixed")
    plans = TOWN.with_name("town.net.xml").read_text()
    for lights in controller.step(0, [("", "parked", 0, 0)]).values():
        assert f'state="{lights.sumo_state}"' in plans
