"""`fetch` against a mirror on the loopback interface. Only the tests that take `data` need the real files."""

import hashlib
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

ROADNET = "/yyccbb/FYP_LLMTSC/111f84abca34b1953083613be86c56f3eaa782e6/data/Hangzhou/roadnet_4_4.json"
ROADNET_BYTES = 847012


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror = self.server
        mirror.asked.append(self.path)
        if self.path not in mirror.files:
            self.send_error(404)
            return
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        whole = mirror.files[self.path]
        body = whole[start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(body))
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(whole) - 1}/{len(whole)}")
        self.end_headers()
        try:
            self.wfile.write(body[: len(body) // 2])
            mirror.half_way.set()
            mirror.go_on.wait(60)
            mirror.cuts -= 1
            if mirror.cuts < 0:
                self.wfile.write(body[len(body) // 2 :])
        except ConnectionError:
            pass

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def mirror(monkeypatch, tmp_path, request):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.asked, server.cuts = {}, [], 0
    server.half_way, server.go_on = threading.Event(), threading.Event()
    server.go_on.set()
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    if "data" in request.fixturenames:
        request.getfixturevalue("data")  # before its variable goes
    monkeypatch.delenv("GREENWISE_DATA", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "my caché"))
    monkeypatch.setenv("GREENWISE_MIRROR", server.url)
    monkeypatch.setenv("no_proxy", "*")
    yield server
    server.go_on.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "my caché" / "greenwise"


@pytest.fixture
def published(greenwise, mirror, cache, data):
    """Puts the real files on the mirror, and returns their bytes by their place in the cache."""
    files = {}
    for benchmark in greenwise.json("fetch")["benchmarks"]:
        for file in benchmark["files"]:
            place = Path(file["path"]).relative_to(cache)
            body = (data / place).read_bytes()
            assert (hashlib.sha256(body).hexdigest(), len(body)) == (file["sha256"], file["size_bytes"])
            files[str(place)] = mirror.files[file["url"].removeprefix(mirror.url)] = body
    return files


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def states(result):
    return {benchmark["name"]: benchmark["state"] for benchmark in result["benchmarks"]}


def start(greenwise, *names):
    words = [greenwise.program, "fetch", *names]
    return subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def test_with_no_name_it_lists_and_neither_asks_nor_writes(greenwise, mirror, cache):
    listed = greenwise.json("fetch", env={"GREENWISE_MIRROR": ""})
    benchmarks = {benchmark["name"]: benchmark for benchmark in listed["benchmarks"]}
    assert len(benchmarks) == 13
    assert set(states(listed).values()) == {"missing"}
    assert benchmarks["hangzhou1"]["files"][0]["url"] == "https://raw.githubusercontent.com" + ROADNET
    assert benchmarks["hangzhou1"]["licence"] is None
    rows = {line.split()[0]: line for line in greenwise("fetch").stdout.splitlines() if line}
    helped = greenwise("fetch", "--help").stdout
    for name, benchmark in benchmarks.items():
        assert name in helped
        assert (benchmark["licence"] or "none stated") in rows[name]
    assert "CC BY-NC-SA 3.0" in rows["cologne3-cityflow"]
    assert "GPL-3.0" in rows["ingolstadt21"]
    assert not mirror.asked
    assert not cache.exists()


@pytest.mark.parametrize(
    ("body_bytes", "expected"),
    [(None, "404"), (ROADNET_BYTES, "wrong checksum"), (9, "sent 9 of"), (ROADNET_BYTES + 1, "more than")],
)
def test_a_bad_download_changes_nothing(greenwise, mirror, cache, body_bytes, expected):
    if body_bytes:
        mirror.files[ROADNET] = b"x" * body_bytes
    (cache / "cityflow/hangzhou").mkdir(parents=True)
    (cache / "cityflow/hangzhou/roadnet_4_4.json").write_text("mine")
    message = greenwise.error("fetch", "Hangzhou1")
    assert f"hangzhou1: {mirror.url}{ROADNET}: " in message
    assert expected in message
    assert contents(cache) == {"cityflow/hangzhou/roadnet_4_4.json": b"mine"}


def test_a_killed_fetch_leaves_no_file_under_its_name_and_no_lock(greenwise, mirror, cache):
    mirror.files[ROADNET] = b"x" * ROADNET_BYTES
    mirror.go_on.clear()
    with start(greenwise, "hangzhou1") as fetching:
        assert mirror.half_way.wait(60)
        fetching.kill()
    assert list(contents(cache)) == ["cityflow/hangzhou/roadnet_4_4.json.partial"]
    assert "`greenwise fetch hangzhou1`" in greenwise.error("run", "hangzhou1", "--controller=fixed")
    mirror.go_on.set()
    assert "wrong checksum" in greenwise.error("fetch", "hangzhou1")
    assert not contents(cache)


def test_a_silent_mirror_is_given_up(greenwise, mirror, cache, tmp_path):
    mirror.files[ROADNET] = b"x"
    mirror.go_on.clear()
    (tmp_path / "c.json").write_text('{"fetch": {"timeout_s": 1, "attempts": 1}}')
    assert "--mirror" in greenwise.error("fetch", "hangzhou1", "--config=c.json")
    assert len(mirror.asked) == 1
    assert not contents(cache)


def test_the_option_overrules_the_config_and_that_the_variable(greenwise, mirror, tmp_path):
    (tmp_path / "c.json").write_text(f'{{"fetch": {{"mirror": "{mirror.url}/config"}}}}')
    greenwise.error("fetch", "hangzhou1", "--config=c.json")
    greenwise.error("fetch", "hangzhou1", "--config=c.json", f"--mirror={mirror.url}/option/")
    assert mirror.asked == ["/config" + ROADNET, "/option" + ROADNET]


def test_a_wrong_request_downloads_nothing(greenwise, mirror, cache):
    assert "did you mean cologne1?" in greenwise.error("fetch", "jinan1", "colone1", status=2)
    with_password = mirror.url.replace("//", "//me:hunter2@")
    for url in [with_password, f"{mirror.url}?key=hunter2", mirror.url.removeprefix("http://")]:
        message = greenwise.error("fetch", "jinan1", "--mirror", url, status=2)
        assert "the mirror must be" in message
        assert "hunter2" not in message
    assert not mirror.asked
    assert not cache.exists()


def test_a_run_that_fails_on_a_damaged_file_says_how_to_repair_it(greenwise, cache):
    (cache / "cityflow/atlanta").mkdir(parents=True)
    for name in ["roadnet_atlanta.json", "atlanta.json"]:
        (cache / "cityflow/atlanta" / name).write_text('{"intersections": [')
    assert "not as published, and `greenwise fetch atlanta` replaces" in greenwise.error("check", "atlanta")
    assert states(greenwise.json("fetch"))["atlanta"] == "damaged"


def test_every_benchmark_arrives_as_published(greenwise, mirror, cache, published):
    mirror.cuts = 2
    assert set(states(greenwise.json("fetch", "all")).values()) == {"downloaded"}
    assert contents(cache) == published
    assert len(mirror.asked) == len(published) + 2
    assert greenwise.json("check", "hangzhou1")["counts"]["trips"] == 2983
    assert greenwise.json("check", "cologne1")["counts"]["signals"] == 1

    flows = cache / "cityflow/hangzhou/anon_4_4_hangzhou_real.json"
    flows.write_bytes(flows.read_bytes().replace(b"5", b"6", 1))
    mirror.asked.clear()
    text = greenwise("fetch", "hangzhou1", "cologne1").stdout
    assert all(
        words in text for words in ["Licence: none stated", "Licence: CC BY-NC-SA", "real.json: replaced"]
    )
    assert len(mirror.asked) == 1
    assert flows.read_bytes() == published[str(flows.relative_to(cache))]


def test_fetches_at_once_share_the_work(greenwise, mirror, cache, published):
    fetches = [start(greenwise, "all") for _ in range(3)]
    assert [fetching.wait(120) for fetching in fetches] == [0, 0, 0]
    assert contents(cache) == published
    assert len(mirror.asked) == len(published)


def test_a_folder_whose_name_is_not_utf8_is_listed(greenwise, tmp_path):
    listed = greenwise.json("fetch", env={"GREENWISE_DATA": f"{tmp_path}/donn\udce9es"})
    assert listed["folder"].endswith("donn\ufffdes")


def test_a_file_in_the_folders_place_is_named_and_kept(greenwise, mirror, cache):
    cache.mkdir(parents=True)
    (cache / "cityflow").write_text("mine")
    assert str(cache / "cityflow") in greenwise.error("fetch", "hangzhou1")
    assert contents(cache) == {"cityflow": b"mine"}
    assert not mirror.asked


def test_a_full_disk_leaves_nothing_and_does_not_blame_the_connection(greenwise, mirror, cache):
    mirror.files[ROADNET] = b"x" * ROADNET_BYTES
    limited = ["sh", "-c", 'ulimit -f 8; exec "$0" fetch hangzhou1', greenwise.program]
    result = subprocess.run(limited, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "cannot write" in result.stderr
    assert "--mirror" not in result.stderr
    assert not contents(cache)


def test_one_that_fails_does_not_keep_the_others_away(greenwise, mirror, cache, published):
    del mirror.files[ROADNET]
    result = greenwise("fetch", "hangzhou1", "hangzhou2", "atlanta", status=1)
    assert "atlanta is in" in result.stdout
    assert "hangzhou1: " in result.stderr
    assert "nor was hangzhou2 fetched" in result.stderr
    assert contents(cache) == {name: body for name, body in published.items() if "atlanta" in name}
