"""An OpenAI-compatible chat server on the loopback interface, whose behaviour each test scripts."""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    time_s: float

    def areas(self):
        """The number, mean count and capacity of each area in the prompt."""
        found = re.findall(
            r"Area (\d+): .*mean count (\d+), capacity (\d+)", self.body["messages"][1]["content"]
        )
        return [tuple(map(int, area)) for area in found]


@dataclass
class Reply:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


def says(text):
    usage = {"prompt_tokens": 100, "completion_tokens": 7}
    return Reply({"choices": [{"message": {"role": "assistant", "content": text}}], "usage": usage})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, dict(self.headers), body, time.monotonic())
        self.server.requests.append(request)
        reply = self.server.script(request)
        if reply is None:  # silence, until the test ends
            self.server.ended.wait()
            return
        data = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(data), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.requests = []
        self.script = None  # from a Request to a Reply, or to None for no answer
        self.ended = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        """A client that hangs up is part of several tests."""

    def stop(self):
        self.ended.set()
        self.shutdown()
        self.server_close()
