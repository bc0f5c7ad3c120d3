"""`count` on streams, from a server of the test's own."""

import json
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from footage import ffmpeg, make_clip
from tiny_detector import make_detector


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    clip = make_clip(folder / "short.mp4", {"NBL": 15, "NBT": 15}, duration_s=16)
    live = ffmpeg(
        "-i", clip.video, "-c", "copy", "-f", "matroska", "-live", 1, "-", capture_output=True
    ).stdout
    return clip, live, make_detector(folder / "tiny.onnx")


@pytest.fixture
def camera(files):
    """Serves the clip once. At /stall it then stays silent."""
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(404 if self.path.startswith("/missing") else 200)
            self.end_headers()
            self.wfile.write(files[1])
            if self.path.startswith("/stall"):
                finished.wait()

        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *args: None
    server.requests, server.host = [], f"127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    finished.set()
    server.shutdown()
    server.server_close()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def test_a_stream_is_counted_and_its_password_is_kept_out(greenwise, files, camera, tmp_path):
    clip, _, detector = files
    url = f"http://ann:secret@{camera.host}/secret?key=secret"
    summary = greenwise.json("count", url, "--detector", detector, "--lanes", clip.lanes, "--out=out")
    assert (summary["movements"]["NBL"], summary["source"]) == (
        clip.movements["NBL"],
        f"http://{camera.host}",
    )
    assert not any(b"secret" in file.read_bytes() for file in (tmp_path / "out").iterdir())
    message = greenwise.error("count", url.replace("/secret?", "/missing?"), "--detector", detector)
    assert "404" in message and "secret" not in message


def test_a_silent_stream_times_out_and_keeps_its_counts(greenwise, files, camera, tmp_path):
    (tmp_path / "config.json").write_text('{"count": {"timeout_s": 1}}')
    result = greenwise(
        "count",
        f"http://{camera.host}/stall",
        "--detector",
        files[2],
        "--config=config.json",
        "--json",
        status=1,
    )
    assert "nothing arrived for 1 s" in result.stderr
    assert json.loads(result.stdout)["vehicles"] > 0


def test_ctrl_c_ends_a_stream_in_good_order(greenwise, files, camera, tmp_path):
    command = [
        greenwise.program,
        "count",
        f"http://{camera.host}/stall",
        "--detector",
        files[2],
        "--json",
        "--out=out",
    ]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        while process.poll() is None and not (tmp_path / "out/annotated.mp4").exists():
            threading.Event().wait(0.01)
        process.send_signal(signal.SIGINT)
        summary = json.load(process.stdout)
    assert process.returncode == 0 and summary["complete"] and summary["frames"] > 0
    ffmpeg("-xerror", "-i", tmp_path / "out/annotated.mp4", "-f", "null", "-")


def test_a_local_file_cannot_open_the_network(greenwise, files, camera, tmp_path):
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:16\n#EXTINF:16,\nhttp://{camera.host}/a.mkv\n#EXT-X-ENDLIST\n"
    (tmp_path / "list.m3u8").write_text(playlist)
    greenwise.error("count", "list.m3u8", "--detector", files[2])
    assert camera.requests == []
