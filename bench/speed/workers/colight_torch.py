"""Usage: colight_torch.py ROADNET FLOW EPOCHS THREADS

One round of docs/colight.md on CityFlow and PyTorch, with a full memory: an episode, the targets, and a fit
of so many epochs. The heads share one product, Adam is fused, and the episode keeps no metrics.
"""

import json
import math
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import cityflow
import numpy as np
import torch

WIDTH, HEADS, NEIGHBOURS, PHASES = 32, 5, 5, 4
DECISIONS, INTERVAL_S, CLEARANCE_S, NEAR_M = 120, 30, 5, 167
SAMPLES, TRAINING_SAMPLES, BATCH, EPSILON, DISCOUNT = 3000, 2100, 20, 0.2, 0.8


class City:
    def __init__(self, roadnet: Path, flow: Path) -> None:
        with tempfile.NamedTemporaryFile("w") as config:
            files = {"dir": "", "roadnetFile": str(roadnet), "flowFile": str(flow), "saveReplay": False}
            json.dump({"interval": 1.0, "seed": 0, "rlTrafficLight": True, **files}, config)
            config.flush()
            self.engine = cityflow.Engine(config.name, thread_num=1)
        network = json.loads(roadnet.read_text())
        signals = [junction for junction in network["intersections"] if not junction["virtual"]]
        self.ids = [signal["id"] for signal in signals]
        places = np.array([[signal["point"]["x"], signal["point"]["y"]] for signal in signals])
        distances = np.linalg.norm(places[:, None] - places, axis=2)
        self.nearest = torch.tensor(distances.argsort(kind="stable")[:, :NEIGHBOURS])

        index = {lane: i for i, lane in enumerate(self.engine.get_lane_vehicle_count())}
        links = [link for signal in signals for link in signal["roadLinks"]]
        self.lanes = [f"{link['startRoad']}_{link['laneLinks'][0]['startLaneIndex']}" for link in links]
        self.entering = np.array([index[lane] for lane in self.lanes]).reshape(len(signals), -1)
        exits = [[index[f"{link['endRoad']}_{i}"] for i in range(3)] for link in links]
        self.exits = np.array(exits).reshape(len(signals), -1, 3)
        ends = {road["id"]: [(p["x"], p["y"]) for p in road["points"]] for road in network["roads"]}
        self.near_from_m = [math.dist(*ends[link["startRoad"]]) - NEAR_M for link in links]
        self.phases = np.zeros(len(signals), int)

    def queues(self) -> Any:
        return np.fromiter(self.engine.get_lane_waiting_vehicle_count().values(), np.float32)

    def observe(self) -> Any:
        on_lane, queues = self.engine.get_lane_vehicles(), self.queues()
        speeds, distances = self.engine.get_vehicle_speed(), self.engine.get_vehicle_distance()
        moving = [
            sum(speeds[vehicle] > 0.1 and distances[vehicle] >= from_m for vehicle in on_lane[lane])
            for lane, from_m in zip(self.lanes, self.near_from_m, strict=True)
        ]
        green = np.eye(PHASES).repeat(2, axis=1)[self.phases]
        pressure = queues[self.entering] - queues[self.exits].mean(axis=2)
        return torch.tensor(np.hstack([green, pressure, np.reshape(moving, pressure.shape)])).float()

    def advance(self, phases: Any) -> Any:
        """Returns each signal's reward."""
        changing, queues = np.flatnonzero(phases != self.phases), 0.0
        for second in range(INTERVAL_S):
            for s in changing if second in (0, CLEARANCE_S) else ():
                self.engine.set_tl_phase(self.ids[s], int(phases[s]) + 1 if second else 0)
            self.engine.next_step()
            queues += self.queues()
        self.phases = phases
        return torch.tensor(-0.25 / 20 * np.asarray(queues)[self.entering].sum(axis=1) / INTERVAL_S)


def values(layers: Any, nearest: Any, inputs: Any) -> Any:
    encoded = layers[1](layers[0](inputs).relu()).relu()
    query, key, value = layers[2](encoded).relu().unflatten(2, (3, HEADS, WIDTH)).permute(2, 0, 3, 1, 4)
    mixed = torch.nn.functional.scaled_dot_product_attention(query, key, value, nearest, scale=1)
    return layers[4](layers[3](mixed.mean(dim=1)).relu())


def play(city: City, layers: Any, nearest: Any) -> tuple[Any, Any, Any]:
    seen, chosen, rewards = [city.observe()], [], []
    for _ in range(DECISIONS):
        best = values(layers, nearest, seen[-1][None])[0].argmax(dim=1)
        chosen.append(torch.where(torch.rand(best.shape) < EPSILON, torch.randint(PHASES, best.shape), best))
        rewards.append(city.advance(chosen[-1].numpy()))
        seen.append(city.observe())
    return torch.stack(seen), torch.stack(chosen), torch.stack(rewards)


def one_round(city: City, layers: Any, nearest: Any, epochs: int) -> None:
    with torch.no_grad():
        seen, chosen, rewards = play(city, layers, nearest)
        drawn = torch.randint(DECISIONS, (SAMPLES,))
        inputs, chosen = seen[drawn], chosen[drawn][..., None]
        targets = rewards[drawn] + DISCOUNT * values(layers, nearest, seen[drawn + 1]).amax(dim=2)

    def loss(part: slice) -> Any:
        predicted = values(layers, nearest, inputs[part]).gather(2, chosen[part])[..., 0]
        return torch.nn.functional.mse_loss(predicted, targets[part])

    adam = torch.optim.Adam(layers.parameters(), 1e-3, eps=1e-7, fused=True)
    for _ in range(epochs):
        for first in range(0, TRAINING_SAMPLES, BATCH):
            adam.zero_grad()
            loss(slice(first, first + BATCH)).backward()
            adam.step()
        with torch.no_grad():
            loss(slice(TRAINING_SAMPLES, SAMPLES)).item()


def main() -> None:
    roadnet, flow, epochs, threads = sys.argv[1:]
    torch.set_num_threads(int(threads))
    torch.manual_seed(0)
    city = City(Path(roadnet), Path(flow))
    outputs = (WIDTH, WIDTH, 3 * HEADS * WIDTH, WIDTH, PHASES)
    layers = torch.nn.ModuleList(torch.nn.Linear(WIDTH, count) for count in outputs)
    nearest = torch.zeros(len(city.ids), len(city.ids), dtype=torch.bool).scatter(1, city.nearest, True)
    one_round(city, layers, nearest, 1)  # PyTorch sets much up at its first use
    start_s = time.perf_counter()
    city.engine.reset()
    one_round(city, layers, nearest, int(epochs))
    print(json.dumps({"time_s": time.perf_counter() - start_s}), flush=True)
    os._exit(0)  # tearing an engine down can hang


if __name__ == "__main__":
    main()
