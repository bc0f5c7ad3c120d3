"""The environments as Gymnasium and PettingZoo define them. Every warning is a failure."""

import copy
import multiprocessing
import pickle
import subprocess
import sys
import threading

import gymnasium
import numpy as np
import pytest
from greenwise.env import Batch
from greenwise.gymnasium import ID, SignalEnv, SignalVectorEnv
from greenwise.pettingzoo import parallel_env
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from pettingzoo.test import parallel_api_test, parallel_seed_test
from stepping import MIXED, TOWN, at_random, holding, play

pytestmark = pytest.mark.filterwarnings("error")

KINDS = [
    {"scenario": "grid:1x1"},
    {"scenario": "grid:1x1", "until_asked": True, "observation": "sumo-rl", "reward": "diff-waiting-time"},
    {"scenario": "grid:2x2", "protocol": "llmlight", "reward": {"queue": 1, "pressure": 0.5}},
    {
        "scenario": "grid:2x2",
        "signals": "intersection_1_2",
        "others": "actuated",
        "sensing": "range=100m,miss=10%",
    },
    MIXED,
]


@pytest.mark.parametrize("options", KINDS)
def test_fault_27_gymnasiums_check_passes(options):
    check_env(gymnasium.make(ID, duration=200, **options).unwrapped)


@pytest.mark.parametrize("pad", [True, False])
@pytest.mark.parametrize("options", KINDS)
def test_fault_27_pettingzoos_checks_pass(options, pad):
    parallel_api_test(parallel_env(duration=120, pad=pad, **options))
    parallel_seed_test(lambda: parallel_env(duration=120, pad=pad, **options))


def assert_same_steps(own, theirs, count):
    assert (own.observation_space, own.action_space) == (theirs.observation_space, theirs.action_space)
    assert data_equivalence(own.reset(seed=3), theirs.reset(seed=3), exact=True)
    own.action_space.seed(0)
    ends = 0
    for _ in range(count):
        actions = own.action_space.sample()
        ours, expected = own.step(actions), theirs.step(actions)
        assert ours[0] in own.observation_space
        assert data_equivalence(ours, expected, exact=True)
        ends += ours[3].sum()
        if ours[3].any() and own.metadata["autoreset_mode"] == AutoresetMode.DISABLED:
            first, second = (env.reset(options={"reset_mask": ours[3]})[0] for env in (own, theirs))
            assert np.array_equal(first, second)
    assert ends >= 2 * own.num_envs


def made(mode, how, **options):
    extra = {"autoreset_mode": mode}
    return gymnasium.make_vec(ID, 3, how, **(extra if how is None else {"vector_kwargs": extra}), **options)


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("scenario", ["grid:1x1", "grid:1x2"])
def test_the_vector_env_equals_gymnasiums_own_over_single_ones(mode, scenario):
    options = {"scenario": scenario, "duration": 100, "until_asked": True}  # so that they end apart
    own = made(mode, None, threads=2, **options)
    assert isinstance(own, SignalVectorEnv)
    theirs = made(mode, "sync", **options)
    assert_same_steps(own, theirs, 80)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_subprocesses_work_after_threads_have_run():
    options = {"scenario": "grid:1x2", "duration": 50}
    own = made(AutoresetMode.NEXT_STEP, None, threads=2, **options)
    own.reset()
    theirs = made(AutoresetMode.NEXT_STEP, "async", **options)
    assert_same_steps(own, theirs, 25)
    theirs.close()


def rewards_on_two_threads():
    batch = Batch("grid:1x1", 4, duration=50, threads=2)
    return play(batch, holding).reward.tolist()


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_child_can_step_on_threads_too():
    expected = rewards_on_two_threads()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(rewards_on_two_threads).get(60) == expected


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_forks_of_one_unseeded_env_meet_different_traffic():
    env = SignalEnv("grid:1x1", duration=5)
    forks = gymnasium.vector.AsyncVectorEnv(
        [lambda: SignalEnv("grid:1x1"), lambda: env, lambda: env], context="fork"
    )
    forks.reset()
    seeds = forks.step([0, 0, 0])[4]["metrics"]["seed"]
    forks.close()
    assert seeds[1] != seeds[2]


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_fork_starts_its_own_sumo_and_leaves_its_parents_alone():
    batch = Batch(TOWN, duration=40)
    expected = play(batch, holding)

    def child():
        with pytest.raises(ValueError, match="forked this one; reset it"):
            batch.step(0 * expected.phase[0])
        np.testing.assert_equal(play(batch, holding), expected)
        batch.close()

    def forking(step):
        if step.time_s[0] == 10:
            process = multiprocessing.get_context("fork").Process(target=child)
            process.start()
            process.join()
            assert process.exitcode == 0
        return holding(step)

    assert 10 in expected.time_s
    np.testing.assert_equal(play(batch, forking), expected)


def test_gymnasiums_wrappers_read_the_vector_env():
    wrappers = gymnasium.wrappers.vector
    inner = SignalVectorEnv("grid:1x1", 2, duration=100, threads=1)
    env = wrappers.DictInfoToList(wrappers.RecordEpisodeStatistics(wrappers.NormalizeObservation(inner)))
    env.reset(seed=5)
    infos = [env.step(np.array([0, 1]))[4] for _ in range(20)][-1]
    assert [(info["episode"]["l"], info["metrics"]["seed"]) for info in infos] == [(20, 5), (20, 6)]


@pytest.mark.parametrize("make", [SignalEnv, SignalVectorEnv, parallel_env])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_has_the_settings_and_must_be_reset(make, clone):
    env = make("grid:1x2", duration=60, signals=iter(["intersection_2_1"]), reward="queue")
    expected = play(env.batch, holding)
    twin = clone(env).batch
    with pytest.raises(ValueError, match="reset it first"):
        twin.step([0])
    np.testing.assert_equal(play(twin, holding), expected)


def test_a_copy_has_the_settings_as_they_were_given():
    config, reward = {"grid": {"load_vph": 300}}, {"queue": 1}
    batch = Batch("grid:1x1", duration=60, config=config, reward=reward)
    config["grid"]["load_vph"], reward["queue"] = 900, 2  # as a sweep would
    np.testing.assert_equal(play(copy.deepcopy(batch), holding), play(batch, holding))


def test_the_masks_are_laid_out_for_sb3_contrib_and_for_sampling():
    env = SignalEnv(**MIXED)
    env.reset(seed=0)
    for _ in range(30):
        info = env.step(env.action_space.sample())[4]
    assert env.action_masks().shape == (env.action_space.nvec.sum(),)
    assert np.array_equal(env.action_masks(), info["action_mask"].ravel())
    action = env.action_space.sample(mask=tuple(info["action_mask"]))
    assert info["action_mask"][np.arange(len(action)), action].all()


def test_an_agent_that_is_left_out_keeps_its_last_action():
    env = parallel_env("grid:1x2", duration=100, step_s=1)
    env.reset(seed=0)
    env.step(dict.fromkeys(env.agents, 3))
    while env.agents:
        observations, *_, infos = env.step({})
    assert [info["phase"] for info in infos.values()] == [3, 3]
    assert np.array_equal(env.state(), np.concatenate(list(observations.values())))


def test_other_threads_run_during_a_step():
    batch = Batch("grid:4x4", step_s=3600)
    batch.reset(0)
    worker = threading.Thread(target=batch.step, args=(np.zeros(16, int),))
    interval_s = sys.getswitchinterval()
    sys.setswitchinterval(60)  # so that only the library can hand the lock over
    try:
        worker.start()
        was_within = worker.is_alive()
        assert batch.metrics()["vehicles"]["due"] > 0  # it waits its turn
    finally:
        sys.setswitchinterval(interval_s)
        worker.join()
    assert was_within


def test_a_closed_env_says_so():
    batch = Batch("grid:1x1", duration=20)
    play(batch, at_random(batch))
    with pytest.raises(ValueError, match="has ended; reset it first"):
        batch.step(0)
    batch.close()
    with pytest.raises(ValueError, match="closed"):
        batch.reset()


def test_the_batch_needs_neither_library():
    code = "import sys, greenwise.env; assert not {'gymnasium', 'pettingzoo'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
