"""Junctions that post random traffic and follow the advice, each on a connection of its own."""

import json
import random
import re
import select
import socket
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from .server import Server

# The time in the posts moves on by this much, which outlasts a clearance and a minimum green. So every post
# is put to the controller, where on a street many would be answered by the guard alone.
STRIDE_S = 15
HEAD = (
    b"POST /v1/decisions HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    b"Content-Length: %d\r\n\r\n"
)
ADVICE = re.compile(rb'^HTTP/1.1 200 .*?\{"id":(\d+),.*?"phase":"(\w+)"', re.DOTALL)


def random_lane(draw: random.Random) -> dict[str, Any]:
    queue = draw.choice([0, 0, 1, 1, 2, 3, 5, 8])
    arrivals = [draw.choice([0, 0, 0, 1, 2]) for _ in range(6)]
    return {"queue": queue, "arrivals": arrivals, "longest_wait_s": draw.randint(1, 60) if queue else 0}


class Junction:
    def __init__(self, listed: dict[str, Any], port: int, draw: random.Random) -> None:
        self.id = json.dumps(listed["id"]).encode()
        self.phase = listed["example"]["phase"].encode()
        self.traffic = [
            json.dumps({lane["name"]: random_lane(draw) for lane in listed["lanes"]}).encode()
            for _ in range(7)
        ]
        self.posts = 0
        self.due_s = 0.0
        self.received = b""
        self.socket = socket.create_connection(("127.0.0.1", port))

    def post(self, due_s: float) -> None:
        body = b'{"junction":%s,"time_s":%d,"phase":"%s",%s"lanes":%s}' % (
            self.id,
            self.posts * STRIDE_S,
            self.phase,
            b"" if self.posts else b'"green_s":30,',
            self.traffic[self.posts % len(self.traffic)],
        )
        self.posts += 1
        self.due_s = due_s
        self.socket.sendall(HEAD % len(body) + body)

    def receive(self) -> int | None:
        """The answer's id, once all of it has come."""
        more = self.socket.recv(1 << 16)
        if not more:
            raise ConnectionError("the server closed the connection")
        self.received += more
        if not self.received.endswith(b"}\n"):
            return None
        advice = ADVICE.match(self.received)
        if not advice:
            raise RuntimeError(f"a post was refused: {self.received!r}")
        self.received, self.phase = b"", advice[2]
        return int(advice[1])


@dataclass
class Result:
    latencies_s: list[float] = field(default_factory=list)  # from when each post was due
    ids: list[int] = field(default_factory=list)
    wall_s: float = 0
    cpu_s: float = 0  # the server's

    def percentile_ms(self, percent: float) -> float:
        return 1000 * sorted(self.latencies_s)[int(percent / 100 * (len(self.latencies_s) - 1) + 0.5)]


class Street:
    def __init__(self, server: Server, most: int = 200) -> None:
        self.server = server
        draw = random.Random(0)
        self.idle = deque(Junction(listed, server.port, draw) for listed in server.junctions()[:most])
        self.by_descriptor = {junction.socket.fileno(): junction for junction in self.idle}
        self.poller = select.epoll()
        for descriptor in self.by_descriptor:
            self.poller.register(descriptor, select.EPOLLIN)

    def run(self, result: Result, *, posts: int, seconds: float, interval_s: float, at_once: int) -> Result:
        """Posts in turn, one every interval_s or as soon after as fewer than at_once are unanswered."""
        started_s, cpu_s = time.perf_counter(), self.server.cpu_s()
        sent = waiting = 0
        while True:
            now_s = time.perf_counter()
            more = sent < posts and now_s < started_s + seconds
            while (
                more
                and sent < posts
                and waiting < at_once
                and self.idle
                and started_s + sent * interval_s <= now_s
            ):
                self.idle.popleft().post(started_s + sent * interval_s if interval_s else now_s)
                sent, waiting = sent + 1, waiting + 1
            if not more and not waiting:
                break
            pause_s = started_s + sent * interval_s - now_s if more and interval_s else 1
            for descriptor, _ in self.poller.poll(max(pause_s, 0)):
                junction = self.by_descriptor[descriptor]
                if (answer := junction.receive()) is not None:
                    result.latencies_s.append(time.perf_counter() - junction.due_s)
                    result.ids.append(answer)
                    self.idle.append(junction)
                    waiting -= 1
        result.wall_s, result.cpu_s = time.perf_counter() - started_s, self.server.cpu_s() - cpu_s
        return result

    def burst(self) -> Result:
        count = len(self.idle)
        return self.run(Result(), posts=count, seconds=60, interval_s=0, at_once=count)

    def spread(self, period_s: float, seconds: float) -> Result:
        count = len(self.idle)
        return self.run(Result(), posts=1 << 62, seconds=seconds, interval_s=period_s / count, at_once=count)

    def flat_out(self, seconds: float, at_once: int, result: Result | None = None) -> Result:
        return self.run(result or Result(), posts=1 << 62, seconds=seconds, interval_s=0, at_once=at_once)
