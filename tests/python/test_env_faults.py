"""Kinds of fault that users of other traffic environments have met, each tried on greenwise's."""

import ctypes
import json
import os
from pathlib import Path

import numpy as np
import pytest
from greenwise import Error
from greenwise.env import Batch
from greenwise.gymnasium import SignalEnv
from greenwise.pettingzoo import parallel_env
from stepping import MIXED, TOWN, at_random, command, figures_of, holding, play, walk


def test_fault_5_three_and_five_legs_are_controlled_like_four():
    batch = Batch("grid:4x4@1", duration=300, config={"grid": {"irregular_share": 1}})
    legs = [len({lane.name.rstrip("LTRUX0123456789") for lane in signal.lanes}) for signal in batch.signals]
    steps = play(batch, at_random(batch))
    assert set(legs) == {3, 4, 5}
    assert np.ptp(steps.phase[:, 0], axis=0).all()
    assert batch.metrics()["safety"]["violations"] == 0


def test_fault_13_an_episode_that_ends_in_gridlock_says_where_and_when():
    crowded = {"load_vph": 1500, "min_block_m": 80, "max_block_m": 80, "left_share": 0.4, "right_share": 0.1}
    batch = Batch("grid:2x2", step_s=30, config={"grid": crowded})
    batch.reset(3)
    assert "standstill" not in batch.metrics()
    play(batch, at_random(batch), seed=3)
    found = batch.metrics()["standstill"]
    assert found["junction"] in [signal.name for signal in batch.signals]
    assert found["seed"] == 3 and found["since_s"] <= 3000 and found["vehicles"] > 50


def test_fault_14_an_unknown_junction_or_phase_lists_the_valid_ones():
    with pytest.raises(
        ValueError, match=r"did you mean intersection_2_1.*intersection_1_1, intersection_2_1"
    ):
        Batch("grid:1x2", signals=["intersection_2_l"])
    env = parallel_env("grid:1x2")
    env.reset(seed=0)
    with pytest.raises(ValueError, match='"elm"; choose from intersection_1_1, intersection_2_1'):
        env.step({"elm": 0})
    with pytest.raises(TypeError, match='"intersection_1_1" must be the number of a phase, not None'):
        env.step({"intersection_1_1": None})
    with pytest.raises(TypeError, match="a dict of agents and phases, not list"):
        env.step([0, 1])
    for phase in (-1, 8, 2**32):
        with pytest.raises(
            ValueError, match=rf'_2_1" has no phase {phase}; choose from 0 \(ETWT\), 1 \(NTST\)'
        ):
            env.step({"intersection_1_1": 0, "intersection_2_1": phase})
    assert env.step({})[4]["intersection_1_1"]["time_s"] == 5  # no refused step moved it


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"reward": "qeue"}, "did you mean queue"),
        ({"reward": {"queue": float("nan")}}, "finite"),
        ({"reward": {}}, "empty dict"),
        ({"observation": "sumo_rl"}, "did you mean sumo-rl"),
        ({"others": "max-pressure"}, "did you mean maxpressure"),
        ({"others": "critic:nowhere", "signals": "intersection_1_1"}, "nowhere"),
        ({"signals": []}, "at least one"),
        ({"signals": ["intersection_1_1"] * 2}, "twice"),
        ({"step_s": 2.5}, "multiple of the simulator's step"),
        ({"step_s": 5, "until_asked": True}, "drop one"),
        ({"episodes": 0}, "from 1 to"),
        ({"pad_to": (12, 1000)}, "from 0 to 64"),
        ({"out": "results"}, 'no option "out"'),
        ({"durration": 5}, "duration"),
        ({"config": {"grid": {"irregular_share": 0.5}}}, "grid:1x2@0"),
        ({"config": {"protocol": {"service_limit_s": 10}}}, "service"),
    ],
)
def test_fault_14_bad_settings_are_refused_at_once(options, words):
    with pytest.raises((ValueError, OSError), match=words):
        Batch("grid:1x2", **options)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("observation", len),
        ("others", len),
        ("reward", ["queue"]),
        ("signals", 0),
        ("pad_to", 12),
        ("step_s", "5"),
    ],
)
def test_fault_14_a_setting_of_another_type_is_named_and_none_is_the_default(name, value):
    with pytest.raises(TypeError, match=f"^{name} must be"):
        Batch("grid:1x1", **{name: value})
    given, usual = (Batch("grid:1x1", duration=30, **options) for options in ({name: None}, {}))
    np.testing.assert_equal(play(given, holding), play(usual, holding))


def test_fault_14_a_reward_that_is_no_number_is_refused():
    batch = Batch("grid:1x2", reward=lambda lanes: [[0, np.nan]])
    with pytest.raises(ValueError, match='"intersection_2_1" in episode 0 is nan'):
        play(batch, holding)


@pytest.mark.parametrize("seed", [2**53, 2**63, 2**128, -(2**63)])
def test_fault_19_a_seed_of_any_size_is_used_or_refused_with_the_range(seed):
    batch = Batch("grid:1x1", duration=30)
    with pytest.raises(ValueError, match=f"a seed is from 0 to {2**53 - 1}, not {seed}"):
        batch.reset(seed)
    batch.reset(2**53 - 1)
    assert batch.metrics()["seed"] == 2**53 - 1


def test_fault_14_actions_and_seeds_are_not_bent_to_fit():
    batch = Batch("grid:1x3", 2, threads=1)
    with pytest.raises(ValueError, match="a seed is from 0"):
        batch.reset(-1)
    with pytest.raises(ValueError, match="each of 2 episodes"):
        batch.reset([1, 2, 3])
    with pytest.raises(TypeError, match="True or False"):
        batch.reset(chosen=[0, 1])
    batch.reset(0)
    with pytest.raises(TypeError, match="float"):
        batch.step(np.full((2, 3), 0.9))
    with pytest.raises(ValueError, match=r"\(episodes, agents\) = \(2, 3\)"):
        batch.step(np.zeros((3, 2), int))
    with pytest.raises(ValueError, match="no episode 2"):
        batch.metrics(2)


@pytest.mark.parametrize("protocol", ["field", "llmlight"])
def test_fault_16_no_request_skips_a_clearance(protocol):
    """A new phase is asked for in every second, so also just as each timer runs out."""
    batch = Batch("grid:1x1", protocol=protocol, step_s=1, duration=1500)
    greens = np.array([batch.lanes().green[0, 0] > 0 for _ in walk(batch, at_random(batch))])
    names = [lane.name for lane in batch.signals[0].lanes]
    starts = np.argwhere(greens[1:] & ~greens[:-1]) + (1, 0)
    assert len(starts) > 40
    for second, lane in starts:
        across = [name[0] in ("NS" if names[lane][0] in "EW" else "EW") and name[1] != "R" for name in names]
        assert not greens[second - 3 : second + 1, across].any()
        assert greens[second : second + 5, lane].all()
    assert batch.metrics()["safety"]["violations"] == 0


def test_fault_17_a_request_during_a_change_waits_for_its_end():
    batch = Batch("grid:1x1", step_s=2, duration=100)
    phases = play(batch, lambda step: [1 if step.phase[0, 0] == 0 else 2])
    order, starts = np.unique(phases.phase.ravel(), return_index=True)
    assert list(order) == [0, 1, 2]
    assert phases.time_s[starts[2], 0] - phases.time_s[starts[1], 0] >= 3 + 5
    assert not phases.due[starts[1]].any()
    assert phases.action_mask[starts[1]].ravel().tolist() == [0, 1, 0, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(("limits", "most_s"), [({}, 120), ({"max_green_s": 30}, 30)])
def test_fault_18_a_policy_cannot_hold_a_green_for_ever(limits, most_s):
    batch = Batch("grid:1x1", step_s=1, duration=900, config={"protocol": limits})
    held = play(batch, holding)
    changes = np.flatnonzero(np.diff(held.phase.ravel()))
    assert len(changes) > 6
    assert np.diff(changes[2:]).max() <= most_s + 5  # once others wait, and with the clearance before it
    assert held.overridden.sum() == batch.metrics()["safety"]["overrides"] > 0
    refused = held.due[:-1].ravel() & (held.action_mask[:-1, 0, 0, 0] == 0)
    assert np.array_equal(refused, held.overridden[1:].ravel())


def test_fault_18_the_guard_need_not_overrule_a_policy_that_heeds_the_masks():
    batch = Batch("grid:2x2", duration=1200)
    steps = play(batch, lambda step: step.action_mask.argmax(axis=2))
    assert (steps.due & (steps.action_mask[..., 0] == 0)).sum() > 20
    assert batch.metrics()["safety"] == {"overrides": 0, "fallbacks": 0, "violations": 0}


def test_fault_19_one_seed_gives_the_same_bytes_at_any_thread_count():
    def series(threads, seed):
        batch = Batch("grid:2x2", 5, threads=threads, duration=100, autoreset=True)
        policy = at_random(batch)
        steps = [batch.reset(seed)] + [batch.step(policy(None)) for _ in range(70)]
        return b"".join(array.tobytes() for step in steps for array in step)

    assert series(1, 7) == series(3, 7) != series(1, 8)


def test_fault_19_a_seed_counts_whenever_it_is_given():
    def delay_s(batch, seed):
        play(batch, holding, seed)
        return batch.metrics()["delay_s"]

    def new(**options):
        return Batch("grid:1x1@0", duration=300, jitter=30, **options)

    used = new()
    first, second, third = delay_s(used, 4), delay_s(used, None), delay_s(used, None)
    last_seed = used.metrics()["seed"]
    assert len({first, second, third}) == 3
    assert [delay_s(used, 4), delay_s(used, None)] == [first, second]
    assert delay_s(new(seed=4), None) == delay_s(new(config={"run": {"seed": 4}}), None) == first
    assert delay_s(new(), last_seed) == third
    unseeded = [new(), new()]
    for batch in unseeded:
        batch.reset()
    assert unseeded[0].metrics()["seed"] != unseeded[1].metrics()["seed"]


class MallocInfo(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_size_t * 10)]


MALLINFO = ctypes.CFUNCTYPE(MallocInfo)(("mallinfo2", ctypes.CDLL(None)))


def allocated_bytes():
    """By glibc's malloc, in its heaps and in blocks of their own."""
    counts = MALLINFO().counts
    return counts[4] + counts[7]


@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="a sanitizer has taken malloc's place")
@pytest.mark.parametrize("scenario", ["grid:1x2", "grid:1x2@0"])
def test_fault_20_memory_stays_flat_over_many_resets(scenario):
    """The entries are overloaded, so that each episode ends with a queue outside."""
    config = {"grid": {"load_vph": 3000, "demand_s": 200}}
    options = {"signals": "intersection_1_1", "others": "actuated", "reward": "diff-waiting-time"}
    env = SignalEnv(scenario, duration=200, step_s=200, config=config, **options)
    held = []
    for _ in range(200):
        env.reset(seed=1)
        vehicles = env.step(0)[4]["metrics"]["vehicles"]
        held.append(allocated_bytes())
    assert vehicles["due"] > vehicles["entered"]
    assert held[-1] - held[20] < 180 * 100


def assert_replay_equals_run(out, controller, scenario, protocol="field", **options):
    """The agents ask for what a run carried out, and are asked exactly when its controller was."""
    words = ("--protocol", protocol, "--seed", 3, "--duration", 300, "--threads", 1, "--out", out)
    summary = command("run", scenario, "--controller", controller, *words)
    batch = Batch(scenario, protocol=protocol, duration=300, others=controller, **options)
    phases = {signal.name: [phase.name for phase in signal.phases] for signal in batch.signals}
    lines = map(json.loads, (out / "decisions.jsonl").read_text().splitlines())
    chosen = {(line["time_s"], line["junction"]): line for line in lines if line["junction"] in phases}
    summary["safety"]["overrides"] -= sum("override" in line for line in chosen.values())

    def replay(step):
        lines = [chosen.pop((step.time_s[0], name), None) for name in phases]
        assert [line is not None for line in lines] == step.due[0].tolist()
        return [
            own.index(line["phase"]) if line else 0 for line, own in zip(lines, phases.values(), strict=True)
        ]

    play(batch, replay, seed=3)
    assert not chosen
    assert batch.metrics() == figures_of(summary, batch.metrics())


@pytest.mark.parametrize(
    ("scenario", "protocol"),
    [("grid:2x2", "field"), ("grid:2x2", "llmlight"), ("grid:2x2", "libsignal"), (TOWN, "resco")],
)
def test_fault_21_an_episode_has_the_figures_of_a_run_with_its_decisions(tmp_path, scenario, protocol):
    assert_replay_equals_run(tmp_path / "out", "random", scenario, protocol, until_asked=protocol == "field")


def test_fault_21_the_delay_reward_adds_up_to_the_delay_of_all_who_were_due():
    batch = Batch("grid:2x2", duration=600, config={"grid": {"load_vph": 2500}})
    earned = play(batch, holding).reward.sum()
    metrics = batch.metrics()
    assert (
        metrics["vehicles"]["due"] > 1.1 * metrics["vehicles"]["entered"]
    )  # so blocking the entries is no gain
    assert -100 * earned == pytest.approx(metrics["delay_s"] * metrics["vehicles"]["due"], rel=0.01)


def test_fault_24_each_vehicles_times_and_the_phase_are_exposed():
    batch = Batch("grid:1x1", step_s=1, duration=100)
    first_seen_s, stopped_s = {}, {}
    for step in walk(batch, holding):
        vehicles = batch.vehicles()
        for vehicle in vehicles:
            first_seen_s.setdefault(vehicle["id"], step.time_s[0] - vehicle["trip_s"])
            assert vehicle["trip_s"] == step.time_s[0] - first_seen_s[vehicle["id"]]
            stopped_s[vehicle["id"]] = (
                stopped_s.get(vehicle["id"], 0) + 1 if vehicle["speed_mps"] < 0.1 else 0
            )
            assert vehicle["stopped_s"] == stopped_s[vehicle["id"]] <= vehicle["delay_s"] + 1e-9
    counts, signal = batch.metrics()["vehicles"], batch.signals[0]
    assert len(vehicles) == counts["entered"] - counts["finished"]
    seen = batch.lanes()
    for i, lane in enumerate(signal.lanes):
        on = vehicles[vehicles["lane"] == batch.lane_ids.index(lane.id)]
        assert (seen.queue[0, 0, i] + seen.moving[0, 0, i], seen.longest_wait_s[0, 0, i]) == (
            len(on),
            on["stopped_s"].max(initial=0),
        )
    assert max(stopped_s.values()) > 20
    assert batch.lanes().green[0, 0][list(signal.phases[step.phase[0, 0]].lanes)].all()


@pytest.mark.parametrize("observation", ["lanes", "sumo-rl"])
def test_fault_25_mixed_junctions_share_padded_spaces_with_masks(observation):
    padded, own = (parallel_env(**MIXED, pad=pad, observation=observation) for pad in (True, False))
    assert (
        len({str((padded.observation_space(a), padded.action_space(a))) for a in padded.possible_agents}) == 1
    )
    assert len({own.action_space(a).n for a in own.possible_agents}) > 1
    assert len({own.observation_space(a).shape for a in own.possible_agents}) > 1
    for env in (padded, own):
        env.reset(seed=0)
    for _ in range(40):
        (wide, *_, infos), (narrow, *_) = (env.step(dict.fromkeys(env.agents, 1)) for env in (padded, own))
    head, per_phase, lane_blocks = (4, 5, 1) if observation == "lanes" else (0, 1, 2)
    for signal in padded.batch.signals:
        name, phases, lanes = signal.name, len(signal.phases), len(signal.lanes)
        shape = padded.batch.shape
        real = [True] * head + [p < phases for p in range(shape.phases) for _ in range(per_phase)]
        real += [True] * (observation == "sumo-rl")
        real += [i < lanes for i in range(shape.lanes) for _ in range(11 if head else 1)] * lane_blocks
        assert np.array_equal(wide[name][real], narrow[name])
        assert not wide[name][np.logical_not(real)].any()
        assert not infos[name]["action_mask"][phases:].any()


def test_fault_25_an_action_that_is_only_padding_keeps_the_green():
    """If it were left to the fallback, a policy could learn to let max pressure drive."""
    batch = Batch("grid:1x1", duration=60, pad_to=(16, 10))
    assert batch.shape[2:] == (4 + 10 * 5 + 16 * 11, 16, 10)
    assert not play(batch, lambda step: 9).phase.any()
    assert batch.metrics()["safety"]["fallbacks"] == 0 < batch.metrics()["decisions"]


@pytest.mark.parametrize("others", ["fixed", "maxpressure", "actuated", "webster", "critic"])
def test_fault_26_the_other_signals_run_as_under_their_controller_alone(tmp_path, others):
    """tests/api/test_env.c compares the lights of those that follow a plan."""
    signals = ["intersection_2_2", "intersection_1_1"]
    assert_replay_equals_run(tmp_path / "out", others, "grid:2x2", signals=signals, until_asked=True)


@pytest.mark.parametrize("scenario", ["grid:1x2", TOWN])
def test_fault_26_a_signal_on_its_plan_is_never_asked(scenario):
    name = Batch(scenario).signals[-1].name
    batch = Batch(scenario, signals=name, duration=200, until_asked=True)
    steps = play(batch, lambda step: 1 - step.phase.clip(0, 1))
    assert batch.metrics()["decisions"] == steps.due.sum() == len(steps.due) - 1 > 5


def sumos_of_this_process():
    children = [
        pid for path in Path("/proc/self/task").glob("*/children") for pid in path.read_text().split()
    ]
    return [int(pid) for pid in children if "bin/sumo\0" in Path(f"/proc/{pid}/cmdline").read_text()]


def test_fault_28_a_sumo_that_dies_is_named_and_a_reset_starts_another():
    others = set(sumos_of_this_process())
    batch = Batch(TOWN, 2, duration=60)
    batch.reset(0)
    first, _ = set(sumos_of_this_process()) - others
    os.kill(first, 9)
    with pytest.raises(Error, match="SUMO was ended by signal 9"):
        batch.step(np.zeros(batch.shape[:2], int))
    play(batch, holding)
    batch.close()
    assert set(sumos_of_this_process()) <= others


def test_fault_26_a_config_chooses_the_signals_as_it_does_for_a_run():
    batch = Batch("grid:2x2", config={"control": {"signals": "intersection_2_1, intersection_2_2"}})
    assert [signal.name for signal in batch.signals] == ["intersection_2_1", "intersection_2_2"]
