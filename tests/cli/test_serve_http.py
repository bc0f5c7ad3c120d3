"""serve: bad requests, who is let in, and what it says of itself."""

import contextlib
import http.client
import json
import re
import select
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import corridor
from serving import EAST, HERE, JSON, post

ROOT = Path(__file__).parents[2]
TOKEN = "made-up-token-5e1b7c20"
HEAD = b"POST /v1/decisions HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


def with_lane(lane):
    return post(0, lanes={"ET": lane})


def read_error(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    with connection:
        return response.status, json.loads(response.read())["error"]["code"]


def test_an_invalid_post_names_its_field(serve):
    server = serve()
    for body, field, words in [
        ({}, "junction", "missing"),
        (post(0, junction=7), "junction", "in quotes"),
        ({**post(0), "time_s": None}, "time_s", "missing"),
        (post("07:15"), "time_s", "number of seconds"),
        (post(-1), "time_s", "number of seconds"),
        (post(0, 2), "phase", "ETWT, NTST"),
        (post(0, display="amber"), "display", "green, yellow, red"),
        (post(0, green_s="3"), "green_s", "without quotes"),
        (post(0, restart=1), "restart", "true or false"),
        (post(0, walk_calls=["WALK_N"]), "walk_calls", "no crossings"),
        (post(0, colour="red"), "colour", "unknown field"),
        (post(0, dispaly="red"), "dispaly", "(did you mean display?)"),
        (post(0, lanes=[]), "lanes", "object"),
        (post(0, lanes={"XT": {}}), "lanes.XT", "EL, ET, ER"),
        (with_lane({}), "lanes.ET", "queue or occupied"),
        (with_lane({"queue": 1.5}), "lanes.ET.queue", "whole number"),
        (with_lane({"queue": 1e300}), "lanes.ET.queue", "to 10000"),
        (with_lane({"queue": 1, "Queue": 2}), "lanes.ET.Queue", "twice"),
        (with_lane({"queue": 1, "arrivals": [0] * 9}), "lanes.ET.arrivals", "up to 8"),
        (with_lane({"queue": 1, "arrivals": [[1]]}), "lanes.ET.arrivals", "each count"),
    ]:
        error = server.refuses(body, 400)
        assert (error["code"], error["field"], words in error["message"]) == ("invalid", field, True), error
    assert server.refuses(post(0, junction="<b>"), 404)["field"] == "junction"
    assert not server.log("decision")


def test_a_malformed_body_is_refused_and_an_untidy_one_is_not(serve):
    server = serve()
    good = json.dumps(post(0)).encode()
    nul = good.replace(b'"ETWT"', b'"ETWT\\u0000x"')
    many = b"[" + b"0," * 5000 + b"0]"
    for body in (
        b"",
        good[:-9],
        good + b" 12",
        good + good,
        b"\xff\xfe{",
        b"[" * 9999,
        b'"a"',
        b"<a>",
        nul,
        many,
        good + b"\0",
    ):
        assert server.refuses(body, 400)["code"] == "malformed"
    untidy = json.dumps(post(0, "etwt"), indent="\t").replace("time_s", "Time_S").replace("\n", "\r\n")
    server.send(
        b"\xef\xbb\xbf" + untidy.encode(), headers={"Content-Type": "Application/JSON; charset=utf-8"}
    )
    assert server.log("decision")[0]["post"] == json.loads(untidy)
    assert server.get("/v2", 404)["error"]["code"] == "not_found"
    wrong = server.request("GET", "/v1/decisions")
    assert (wrong.status, wrong.headers["Allow"]) == (405, "POST")


def test_an_oversized_request_gets_413_however_it_is_sent(serve):
    server = serve()
    assert server.refuses(b" " * (5 << 20), 413)["code"] == "too_large"
    chunked = server.request("POST", "/v1/decisions", (b" " * 65536 for _ in range(40)), JSON)
    assert chunked.status == 413
    for expect in (b"", b"Expect: 100-continue\r\n"):
        announced = server.connect()
        announced.sendall(HEAD + expect + b"Content-Length: 99999999999\r\n\r\n")
        assert read_error(announced) == (413, "too_large")
    assert server.request("GET", "/health", headers={"Padding": "x" * 40000}).status == 431
    server.ask(post(0))


def test_slow_requests_get_408_while_others_are_served(serve):
    server = serve(config={"serve": {"request_s": 1}})
    slow = []
    for start in [b"", b"POST /v1/dec", HEAD, HEAD + b"Content-Length: 9000\r\n\r\n{"] * 25:
        slow.append(server.connect())
        slow[-1].sendall(start)
    server.ask(post(0))
    while not select.select([slow[-1]], [], [], 0.05)[0]:
        with contextlib.suppress(OSError):
            slow[-1].sendall(b" ")
    assert {read_error(connection) for connection in slow} == {(408, "too_slow")}


def test_concurrent_posts_share_batches_and_twins_share_an_answer(serve):
    server = serve(scenario="grid:4x4", controller="dglight")
    examples = [junction["example"] for junction in server.get("/v1/junctions")["junctions"]]
    connections = [http.client.HTTPConnection("127.0.0.1", server.port) for _ in examples * 2]
    for connection, example in zip(connections, examples * 2, strict=True):
        connection.request("POST", "/v1/decisions", json.dumps(example), JSON)
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda connection: json.load(connection.getresponse()), connections))
    assert [answer["junction"] for answer in answers] == [example["junction"] for example in examples * 2]
    assert answers[:16] == answers[16:]
    assert len(server.log("decision")) == 16
    assert server.metrics()["greenwise_batches_total"] < 32


def test_without_a_token_a_web_page_cannot_post(serve):
    server = serve()
    assert server.started["url"].startswith("http://127.0.0.1:")
    for header in (
        {"Origin": "http://page.example"},
        {"Origin": "null"},
        {"Host": "127.0.0.1.page.example:80"},
    ):
        assert server.refuses(post(0), 403, headers={**JSON, **header})["code"] == "forbidden"
        assert server.request("GET", "/v1/junctions", headers=header).status == 403
    for kind in (
        "text/plain",
        "application/x-www-form-urlencoded",
        "text/plain; application/json",
        "application/jsonx",
    ):
        server.refuses(post(0), 415, headers={"Content-Type": kind})
    server.refuses(post(0), 415, headers={})
    assert not server.log("decision")
    for host in ("localhost:1", "LOCALHOST", "[::1]:8750", "127.0.0.2"):
        server.send(post(0), headers={**JSON, "Host": host})


def test_a_token_is_needed_for_all_but_health_and_is_never_written(serve, greenwise):
    (greenwise.folder / "token").write_text(TOKEN + "\r\n")
    for server in (serve("--out=a", env={"GREENWISE_TOKEN": TOKEN}), serve("--out=b", "--token-file=token")):
        for wrong in (
            {},
            {"Authorization": f"Bearer {TOKEN[:-1]}"},
            {"Authorization": f"Bearer {TOKEN}x"},
            {"Authorization": TOKEN},
        ):
            assert server.refuses(post(0), 401, headers={**JSON, **wrong})["code"] == "unauthorized"
        assert [server.request("GET", path).status for path in ("/metrics", "/v1/junctions", "/health")] == [
            401,
            401,
            200,
        ]
        server.send(post(0), headers={**JSON, "Authorization": f"bearer {TOKEN}", "Host": "signals.example"})
        assert TOKEN not in str(server.started) + str(server.log()) + server.stop()


def test_a_start_that_would_be_open_or_cannot_listen_is_refused(serve, greenwise):
    command = ("serve", "grid:1x1", "--controller=fixed", "--out=log")
    for host in ("0.0.0.0", "::", "0"):
        assert "needs a token" in greenwise.error(*command, "--port=0", f"--host={host}", status=2)
    for token in ("", "tiny-one", "several words that are long enough"):
        message = greenwise.error(*command, "--port=0", env={"GREENWISE_TOKEN": token})
        assert "one word of 16" in message and "tiny" not in message
    assert "another --port" in greenwise.error(*command, f"--port={serve().port}")
    assert "65535" in greenwise.error(*command, "--port=70000", status=2)


def test_without_its_module_only_serve_is_missing(greenwise):
    greenwise.program = Path(shutil.copy(greenwise.program, greenwise.folder))
    assert "libmicrohttpd" in greenwise.error("serve", "grid:1x1", "--controller=fixed", "--port=0")
    greenwise("check", "grid:1x1")


def test_metrics_count_what_happened(serve):
    server = serve()
    server.ask([post(0, green_s=30), post(0, green_s=30), post(0), post(0, junction=EAST)])
    server.refuses(b"{", 400)
    metrics = server.metrics()
    assert [
        metrics[f'greenwise_posts_total{{result="{result}"}}']
        for result in ("answered", "repeated", "conflict")
    ] == [2, 1, 1]
    assert [metrics[f'greenwise_decisions_total{{junction="{name}"}}'] for name in (HERE, EAST)] == [1, 0]
    assert metrics['greenwise_responses_total{status="400"}'] == 1
    assert (
        metrics['greenwise_answer_seconds_bucket{le="+Inf"}']
        == metrics["greenwise_answer_seconds_count"]
        == 4
    )
    assert server.get("/health")["posting"] == 2
    assert 0 < metrics["greenwise_audit_free_bytes"] < shutil.disk_usage(server.audit).total


def test_an_id_stays_text_in_paths_metrics_and_the_log(serve, greenwise):
    name = 'a/b "c"\\\n,"answer":{é'
    corridor.write(greenwise.folder, [300], [name, "other"])
    words = ("--flow", "flow.json")
    server = serve(*words, scenario="--roadnet=roadnet.json")
    example = server.get(f"/v1/junctions/{quote(name, safe='')}")["example"]
    text = server.send(example)
    assert server.metrics()[r'greenwise_junction_posts_total{junction="a/b \"c\"\\\n,\"answer\":{é"}'] == 1
    server.stop()
    assert serve(*words, scenario="--roadnet=roadnet.json").send(example) == text


def test_the_description_is_the_source_file_and_fits_the_answers(serve):
    server = serve()
    described = server.get("/openapi.json")
    assert described == json.loads((ROOT / "src/service/openapi.json").read_text())
    schemas = described["components"]["schemas"]
    example = described["paths"]["/v1/decisions"]["post"]["requestBody"]["content"]["application/json"][
        "example"
    ]
    for name, value in [
        ("Advice", server.ask(example)),
        ("Junction", server.get(f"/v1/junctions/{HERE}")),
        ("Health", server.get("/health")),
    ]:
        assert set(schemas[name]["required"]) <= set(value) <= set(schemas[name]["properties"])
    for name, body in [("Post", post(0, unknown=1)), ("Lane", with_lane({"unknown": 1}))]:
        accepted = re.search(" has (.*)", server.refuses(body, 400)["message"])[1].split(", ")
        assert set(accepted) == set(schemas[name]["properties"])
