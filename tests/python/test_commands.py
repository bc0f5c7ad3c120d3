import contextlib
import functools
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import greenwise
import numpy as np
import pytest

GRID = "grid:2x2"
TINY_CRITIC = {"critic": {"rounds": 2, "episodes": 1}}


def program(*words):
    return subprocess.check_output([os.environ["GREENWISE"], *map(str, words)], text=True)


def untimed(summary):
    return {key: value for key, value in summary.items() if key != "timing"}


def figures(summary):
    return [summary[key] for key in ("trip_time_s", "att_s", "queue", "max_wait_s", "vehicles")]


def pressure(seen):
    return seen.signal.phase_lanes @ (seen.queue - seen.exit_queue)


def test_each_command_gives_the_programs_object():
    options = ["--duration", 300, "--seed", 3, "--json"]
    ran = greenwise.run(GRID, "critic", duration=300, seed=np.int64(3))
    assert untimed(ran) == untimed(json.loads(program("run", GRID, "--controller", "critic", *options)))
    compared = greenwise.compare(GRID, ["fixed", "sotl"], baseline="fixed", seeds=2, duration=300, seed=3)
    words = ["--controller", "fixed", "--controller", "sotl", "--baseline", "fixed", "--seeds", 2]
    assert untimed(compared) == untimed(json.loads(program("compare", GRID, *words, *options)))
    checked = greenwise.check(GRID, protocol="llmlight")
    assert checked == json.loads(program("check", GRID, "--protocol", "llmlight", "--json"))
    assert f"{checked}\n" == program("check", GRID, "--protocol", "llmlight")
    assert str(pickle.loads(pickle.dumps(checked))) == str(checked)


def test_a_config_is_a_dict_or_a_file(tmp_path):
    config = {"protocol": {"min_green_s": np.float32(12)}, "run": {"duration_s": 200}}
    path = tmp_path / "é config.json"
    path.write_text(json.dumps(config, default=float))
    from_dict = greenwise.run(GRID, "maxpressure", config=config)
    assert from_dict["settings"]["protocol"]["min_green_s"] == 12
    assert untimed(from_dict) == untimed(greenwise.run(GRID, "maxpressure", config=path))


def test_the_description_is_what_check_reports():
    for described, checked in zip(
        greenwise.describe(GRID).signals, greenwise.check(GRID)["signals"], strict=True
    ):
        assert described.name == checked["junction"]
        for phase, listed in zip(described.phases, checked["phases"], strict=True):
            assert (phase.name, phase.yellow_s) == (listed["name"], listed["yellow_s"])
            assert [described.lanes[lane].name for lane in phase.lanes] == listed["lanes"]
            green = {described.movements[m].name for m in phase.green}
            assert green == {*listed["movements"], *checked["always_green"]}


def test_a_function_does_what_the_built_in_rule_does():
    @greenwise.batched
    def at_once(seen):
        return np.einsum("spl,sl->sp", seen.network.phase_lanes, seen.queue - seen.exit_queue)

    def by_name(seen):
        return seen.signal.phases[pressure(seen).argmax()].name

    options = {"protocol": "llmlight", "duration": 900}
    expected = figures(greenwise.run(GRID, "maxpressure", **options))
    for function in (pressure, at_once, by_name, lambda seen: pressure(seen).argmax()):
        assert figures(greenwise.run(GRID, function, **options)) == expected


def test_the_guard_overrules_a_function_and_its_reasons_are_logged(tmp_path):
    ran = greenwise.run(GRID, lambda seen: (0, "Always <east>."), duration=400, out=tmp_path)
    assert ran["safety"]["overrides"] > 0 and ran["safety"]["violations"] == 0
    lines = [json.loads(line) for line in (tmp_path / "decisions.jsonl").read_text().splitlines()]
    assert {line.get("override", line)["reason"] for line in lines} == {"Always <east>."}
    assert "<east>" not in (tmp_path / "report.html").read_text()


def test_none_is_left_to_the_fallback():
    ran = greenwise.run(GRID, lambda seen: None, duration=300)
    assert ran["safety"]["fallbacks"] > 0
    assert figures(ran) == figures(greenwise.run(GRID, "advanced-maxpressure", duration=300))


def test_functions_are_compared_on_the_callers_thread_and_told_of_each_run():
    starts, threads = [], set()

    @greenwise.batched
    def hold(seen):
        threads.add(threading.get_ident())
        starts.extend([(len(seen.network.signals), seen.seed)] * seen.is_first)
        return seen.phase

    compared = greenwise.compare(
        ["grid:1x1", GRID], ["sotl", hold], baseline=hold, seeds=2, duration=200, threads=2
    )
    assert compared["baseline"] == "hold"
    assert starts == [(1, 0), (1, 1), (4, 0), (4, 1)] and threads == {threading.get_ident()}


@pytest.mark.parametrize(
    "answer",
    [
        99,
        -1,
        1.0,
        True,
        "nowhere",
        [1, 2],
        [0] * 9,
        [np.nan] * 8,
        [-np.inf] * 8,
        [np.inf] + [0] * 7,
        ["a"] * 8,
        np.zeros((1, 8)),
        2**32,
        2**70,
    ],
)
def test_a_wrong_answer_is_an_error(answer):
    with pytest.raises(ValueError, match="intersection_.* the controller answered"):
        greenwise.run(GRID, lambda seen: answer)


@pytest.mark.parametrize("answers", [0, [0] * 3, {"intersection_1_1": 0}])
def test_a_batched_function_answers_for_every_signal(answers):
    with pytest.raises(ValueError, match="each of the 4 signals"):
        greenwise.run(GRID, greenwise.batched(lambda seen: answers))


@greenwise.batched
def all_on(seen, phase=1):
    return [phase] * len(seen)


class Agent:
    @greenwise.batched
    def act(self, seen):
        return all_on(seen)

    __call__ = act
    policy = greenwise.batched(functools.partial(all_on.function, phase=1))


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (Agent().act, "act"),
        (Agent(), "Agent"),
        (Agent().policy, "all_on"),
        (functools.partial(all_on, phase=1), "all_on"),
        (functools.wraps(all_on)(lambda seen: all_on(seen)), "all_on"),
    ],
)
def test_a_batched_function_stays_so_as_a_method_or_wrapped(function, name):
    ran = greenwise.run(GRID, function, duration=100)
    assert ran["controller"] == name
    assert figures(ran) == figures(greenwise.run(GRID, lambda seen: 1, duration=100))


def test_a_batched_function_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(all_on)) is all_on
    assert pickle.loads(pickle.dumps(greenwise.batched(pressure))).function is pressure


def test_minus_infinity_masks_a_phase_until_the_guard_needs_it():
    def masked_by(low):
        return greenwise.run(GRID, lambda seen: np.where(np.arange(8) < 2, pressure(seen), low), duration=400)

    ran = masked_by(-np.inf)
    assert ran["safety"]["overrides"] > 0 and figures(ran) == figures(masked_by(-1e9))


def test_a_function_may_fill_the_same_array_again():
    scores = np.zeros(8)

    def in_place(seen):
        scores[:] = pressure(seen)
        return scores, None

    assert figures(greenwise.run(GRID, in_place, duration=300)) == figures(
        greenwise.run(GRID, pressure, duration=300)
    )


@pytest.mark.parametrize("kind", [ZeroDivisionError, StopIteration, SystemExit])
def test_a_functions_exception_propagates_and_leaves_the_folder_free(kind, tmp_path):
    def fail_late(seen):
        if seen.time_s > 50:
            raise kind

    with pytest.raises(kind):
        greenwise.run(GRID, fail_late, out=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("answer", [np.arange(8.0), (np.int64(1), "So."), np.arange(3.0)])
def test_nothing_that_a_function_sees_or_answers_is_kept(answer):
    sights = []

    def answering(seen):
        sights.append(weakref.ref(seen.whole))
        return answer

    before = sys.getrefcount(answer)
    with contextlib.suppress(ValueError):
        greenwise.run(GRID, answering, duration=100)
    assert sys.getrefcount(answer) == before and sights and not any(sight() for sight in sights)


def test_threads_may_run_functions_at_once():
    def delay_s(seed):
        return greenwise.run(GRID, pressure, seed=seed, duration=200)["delay_s"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(delay_s, range(4))) == list(map(delay_s, range(4)))


def test_functions_are_told_apart_by_their_keys():
    functions = [lambda seen: 0, lambda seen: 1]
    with pytest.raises(greenwise.UsageError, match='two functions are called "<lambda>"'):
        greenwise.compare(GRID, functions)
    compared = greenwise.compare(GRID, dict(enumerate(functions)), baseline=functions[1], duration=60)
    assert [row["controller"] for row in compared["results"]] == ["0", "1"] and compared["baseline"] == "1"


def test_only_the_listed_signals_are_asked():
    chosen, asked = {"intersection_1_1", "intersection_2_2"}, set()
    greenwise.run(GRID, lambda seen: asked.add(seen.signal.name), signals=sorted(chosen), duration=100)
    assert asked == chosen


def test_sensing_may_be_a_list():
    def seen_with(sensing):
        return untimed(greenwise.run(GRID, "sotl", sensing=sensing, duration=100))

    assert seen_with(["range=150m", "miss=10%"]) == seen_with("range=150m,miss=10%")


def test_a_folder_is_made_only_where_it_was_meant(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    with pytest.raises(TypeError, match="out must be a str or a path, not False"):
        greenwise.run(GRID, "fixed", out=False)
    greenwise.run(GRID, "fixed", duration=60, out="~/run")
    assert list(tmp_path.iterdir()) == [tmp_path / "home"] and (tmp_path / "home/run/summary.json").is_file()


@pytest.mark.parametrize(
    ("scenario", "controller", "options", "kind", "words"),
    [
        (GRID, "maxpresure", {}, greenwise.UsageError, "maxpressure"),
        (GRID, "fixed", {"duraton": 5}, greenwise.UsageError, "duration"),
        (GRID, "fixed", {"seeds": 2}, greenwise.UsageError, 'run has no option "seeds"'),
        (GRID, "fixed", {"seed": 1.5}, greenwise.UsageError, "whole number"),
        (GRID, "fixed", {"config": {"run": {"duration_s": -1}}}, greenwise.InputError, "run.duration_s"),
        (GRID, "fixed", {"config": {"run": {"duration_s": {1}}}}, TypeError, "config holds {1}"),
        (5, "fixed", {}, TypeError, "scenario must be"),
        ("missing.json", "fixed", {}, greenwise.Error, "missing.json"),
        (GRID, type("critic", (), {"__call__": print})(), {}, greenwise.UsageError, "another name"),
    ],
)
def test_a_mistake_is_named(scenario, controller, options, kind, words):
    with pytest.raises(kind, match=words):
        greenwise.run(scenario, controller, **options)


def test_what_misleads_is_a_warning():
    with pytest.warns(greenwise.ResultWarning, match="^grid:1x1: no trip is due"):
        greenwise.run("grid:1x1", "fixed", duration=60, config={"run": {"demand_scale": 0}})


def test_a_trained_model_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    updates, out = [], "~/mon modèle"
    greenwise.train("critic", "grid:1x1", out=out, duration=200, config=TINY_CRITIC, progress=updates.append)
    assert updates[-1][:3] == ("critic", 2, 2)
    compared = greenwise.compare(
        "grid:1x1", ["critic", f"critic:{out}"], baseline=f"critic:{out}", duration=100
    )
    assert compared["baseline"] == f"critic:{tmp_path}/mon modèle"


@pytest.mark.parametrize("command", ["run", "plan", "compare", "train"])
def test_ctrl_c_stops_hours_of_work(command, tmp_path):
    """It is sent from another thread, which could not run unless the interpreter lock were released."""
    started = threading.Event()

    def interrupt():
        started.wait()
        time.sleep(0.02)
        os.kill(os.getpid(), signal.SIGINT)

    options = {"progress": lambda _: started.set(), "threads": 2}
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        if command == "train":
            greenwise.train("critic", GRID, out=tmp_path, config={"critic": {"rounds": 100000}}, **options)
        elif command == "compare":
            greenwise.compare(GRID, ["sotl", "critic"], seeds=100000, **options)
        else:
            config = {"grid": {"demand_s": 3600}}
            greenwise.run(
                "grid:8x8", "plan" if command == "plan" else "fixed", duration=1e7, config=config, **options
            )


def compare_on_two_threads(seed):
    return untimed(greenwise.compare("grid:1x1", ["fixed", "sotl"], seed=seed, duration=100, threads=2))


def test_a_forked_child_can_use_threads_too():
    expected = compare_on_two_threads(1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(compare_on_two_threads, [1]).get(60) == expected
