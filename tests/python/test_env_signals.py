"""Observations and rewards, worked out again from the vehicles as docs/environments.md defines them."""

import numpy as np
import pytest
from greenwise.env import Batch, Lanes
from stepping import at_random, command, holding, play, walk


def squash(amount, half):
    return amount / (amount + half)


def test_the_lanes_observation_is_as_documented():
    batch = Batch("grid:1x2", duration=300)
    for step in walk(batch, at_random(batch)):
        for a, signal in enumerate(batch.signals):
            lanes = Lanes(batch.lanes().lanes[0, a])
            expected, bins = [], lanes.arrivals
            for p, phase in enumerate(signal.phases):
                own = Lanes(lanes.lanes[:, list(phase.lanes)])
                expected += [1, p == step.phase[0, a], squash(own.queue.sum(), 10)]
                expected += [squash(own.arrivals[:, :2].sum(), 2), squash(own.longest_wait_s.max(), 30)]
            columns = [np.ones(12), lanes.green, squash(lanes.queue, 10)]
            columns += [squash(count, 2) for count in (bins[:, 0], bins[:, 1], bins[:, 2:4].sum(axis=1))]
            columns += [squash(bins[:, 4:].sum(axis=1), 10), squash(lanes.longest_wait_s, 30)]
            columns += [squash(lanes.exit_mean_queue, 10), squash(lanes.exit_room_m, 100)]
            expected += np.stack([*columns, squash(lanes.upstream, 10)], axis=1).ravel().tolist()
            np.testing.assert_allclose(step.observation[0, a, 4:], expected, atol=1e-6)


def test_the_first_four_features_follow_the_signals_clock():
    batch = Batch("grid:1x1", protocol="llmlight", step_s=1, duration=59)
    seen = play(batch, lambda step: 1 + int(step.time_s[0] >= 30)).observation[30:, 0, 0, :4]
    since_s = np.arange(1, 30)
    expected = [0 * since_s, squash(30 - since_s, 5), since_s < 5, squash((since_s - 5).clip(0), 30)]
    np.testing.assert_allclose(seen, [[1, 0, 0, squash(25, 30)], *np.transpose(expected)], atol=1e-6)


def lanes_of(batch):
    entering = [batch.lane_ids.index(lane.id) for lane in batch.signals[0].lanes]
    return entering, [i for i in range(len(batch.lane_ids)) if i not in entering]


@pytest.mark.parametrize(
    "name", ["queue", "pressure", "absolute-pressure", "average-speed", "diff-waiting-time"]
)
def test_a_reward_is_as_documented(name):
    batch = Batch(
        "grid:1x1", step_s=1, duration=200, reward={name: 2}, config={"grid": {"speed_limit_mps": 10}}
    )
    entering, leaving = lanes_of(batch)
    waited_s, before_s = {}, 0
    for step in walk(batch, at_random(batch)):
        vehicles = batch.vehicles()
        on = vehicles[np.isin(vehicles["lane"], entering)]
        for vehicle in on[on["stopped_s"] > 0]:
            waited_s[vehicle["id"]] = waited_s.get(vehicle["id"], 0) + 1
        now_s = sum(waited_s.get(vehicle, 0) for vehicle in on["id"])
        pressure = np.isin(vehicles["lane"], leaving).sum() - len(on)
        expected = {
            "queue": -(on["stopped_s"] > 0).sum(),
            "pressure": pressure,
            "absolute-pressure": -abs(pressure),
            "average-speed": on["speed_mps"].mean() / 10 if len(on) else 1,
            "diff-waiting-time": (before_s - now_s) / 100,
        }
        before_s = now_s
        assert step.reward[0, 0] == pytest.approx(2 * expected[name] if step.time_s[0] else 0)
    assert waited_s


@pytest.mark.parametrize("name", ["delay", "diff-waiting-time"])
def test_a_long_step_earns_what_its_seconds_do(name):
    short, long = (play(Batch("grid:1x2", step_s=s, duration=300, reward=name), holding) for s in (1, 10))
    np.testing.assert_allclose(short.reward[1:].reshape(30, 10, 2).sum(axis=1), long.reward[1:, 0], atol=1e-9)
    assert np.array_equal(short.observation[::10, ..., 1:], long.observation[..., 1:])


def test_sumo_rls_observation_is_as_documented():
    config = {"grid": {"min_block_m": 150, "max_block_m": 150, "load_vph": 1500}}
    batch = Batch("grid:1x1", observation="sumo-rl", step_s=1, duration=150, config=config)
    entering, _ = lanes_of(batch)
    steps = []
    for step in walk(batch, lambda step: 1):
        vehicles, seen = batch.vehicles(), step.observation[0, 0]
        counts = [
            (np.equal(among["lane"][:, None], entering)).sum(axis=0)
            for among in (vehicles, vehicles[vehicles["stopped_s"] > 0])
        ]
        lengths_m = 150 - 15
        assert seen[:8].tolist() == np.eye(8)[step.phase[0, 0]].tolist()
        np.testing.assert_allclose(
            seen[9:], np.minimum(np.concatenate(counts) * 7.5 / lengths_m, 1), atol=1e-6
        )
        steps.append((step.phase[0, 0], seen[8]))
    changed = [phase for phase, _ in steps].index(1)
    assert [may for _, may in steps[changed - 1 : changed + 10]] == [1] + [0] * 9 + [1]


def test_a_function_gives_the_reward():
    def own(lanes):
        return -lanes.queue.sum(axis=-1) - 1

    batches = [
        Batch("grid:1x2", 2, duration=100, reward=r, autoreset=True, threads=1) for r in (own, "queue")
    ]
    by_function, by_name = (play(batch, holding).reward for batch in batches)
    assert np.array_equal(by_function[1:], by_name[1:] - 1)
    assert not batches[0].step(np.zeros((2, 2), int)).reward.any()  # a restart earns nothing
    with pytest.raises(ValueError, match="the reward has the shape"):
        play(Batch("grid:1x2", reward=lambda lanes: lanes.queue.sum()), holding)


@pytest.mark.parametrize("observation", ["lanes", "sumo-rl"])
def test_imperfect_detectors_change_the_observation_and_not_the_reward(observation):
    options = {"protocol": "llmlight", "duration": 300, "observation": observation, "reward": "queue"}
    perfect, short = Batch("grid:1x1", **options), Batch("grid:1x1", sensing="range=30", **options)
    truth, seen = play(perfect, holding), play(short, holding)
    assert np.array_equal(truth.reward, seen.reward)
    assert seen.observation[-1].sum() < truth.observation[-1].sum()
    assert np.array_equal(short.lanes(truly=True).lanes, perfect.lanes().lanes)
    assert short.lanes().queue.sum() < perfect.lanes().queue.sum()


def test_an_imported_junction_runs(tmp_path):
    (tmp_path / "counts.csv").write_text(
        "Time,NBT,SBT,EBT,WBT,EBL\n16:00,60,50,90,80,20\n16:15,60,50,90,80,20\n"
    )
    command("import", tmp_path / "counts.csv", "--out", tmp_path / "junction")
    batch = Batch(tmp_path / "junction", duration=600)
    steps = play(batch, at_random(batch))
    assert len(steps.ended) == 1 + 600 / 5
    assert batch.metrics()["vehicles"]["finished"] > 100
    assert batch.metrics()["safety"]["violations"] == 0


def test_an_episode_with_no_decision_still_ends():
    batch = Batch("grid:1x1", duration=3, until_asked=True)
    assert play(batch, holding).ended.ravel().tolist() == [False, True]
