"""serve: what a junction is advised, and what becomes of posts that are repeated, late or wrong."""

import time
from pathlib import Path

import pytest
from chat_server import Reply, says
from serving import EAST, HERE, NORTH, notices, post

TOWN = Path(__file__).parents[1] / "fixtures/sumo/town.sumocfg"


def timing(answer):
    return [answer["timing"][key] for key in ("yellow_s", "all_red_s", "earliest_end_in_s")]


@pytest.mark.parametrize(
    ("scenario", "controller"),
    [("grid:2x2", "critic"), ("grid:1x2", "dglight"), ("grid:1x1", "oracletsc"), (TOWN, "critic")],
)
def test_every_listed_example_is_decided(serve, scenario, controller):
    server = serve(scenario=scenario, controller=controller)
    junctions = server.get("/v1/junctions")["junctions"]
    assert server.get(f"/v1/junctions/{junctions[0]['id']}") == junctions[0]
    answers = server.ask([junction["example"] for junction in junctions])
    for junction, answer, line in zip(junctions, answers, server.log("decision"), strict=True):
        assert (answer["junction"], answer["decided_by"]) == (junction["id"], "controller")
        assert answer["phase"] in [phase["name"] for phase in junction["phases"]]
        assert answer["phase"] in answer["reason"]
        assert (line["post"], line["answer"], line["id"]) == (junction["example"], answer, answer["id"])
        assert ("<signal>" in line.get("model", {}).get("answer", "")) == (controller != "critic")


def test_a_change_runs_its_clearance_and_then_the_minimum(serve):
    server = serve()
    first = server.ask(post(0))
    assert (first["action"], first["decided_by"], timing(first)) == ("hold", "guard", [0, 0, 5])
    change = server.ask(post(5))
    assert (change["action"], change["from_phase"], change["phase"]) == ("change", "ETWT", "NTST")
    assert (timing(change), sorted(change["yellow_movements"])) == ([3, 2, 10], ["ET", "WT"])
    back = {"ET": 30, "WT": 30}
    clearing = server.ask(post(6.5, display="yellow", queues=back))
    assert (clearing["action"], clearing["phase"], timing(clearing)) == ("clearing", "NTST", [1.5, 2, 8.5])
    assert timing(server.ask(post(9, display="red", queues=back))) == [0, 1, 6]
    held = server.ask(post(14.9, "NTST", queues=back))
    assert (held["action"], timing(held)) == ("hold", [0, 0, 0.1])
    assert 60 < held["timing"]["latest_end_in_s"] < 110
    assert server.ask(post(15, "NTST", queues=back))["phase"] == "ETWT"


def test_a_green_rests_and_a_periodic_post_may_be_a_little_early(serve):
    server = serve()
    rest = server.ask(post(0, green_s=30, queues={}))
    assert ("rests" in rest["reason"], rest["timing"]["latest_end_in_s"]) == (True, None)
    assert server.ask(post(4))["action"] == "hold"
    assert timing(server.ask(post(4.9))) == [3, 2, 10]


def test_repeated_conflicting_and_stale_posts(serve):
    server = serve()
    text = server.send(post(10, green_s=30))
    assert server.send(dict(reversed(post(10.0, green_s=30).items()))) == text
    assert server.refuses(post(10, green_s=31), 409)["code"] == "conflict"
    assert server.refuses(post(9), 409)["code"] == "stale"
    assert server.refuses(post(1e6), 409)["code"] == "future"
    assert server.send(post(10, green_s=30)) == text
    assert len(server.log("decision")) == 1
    assert timing(server.ask(post(11, display="yellow"))) == [2, 2, 9]
    again = server.ask(post(0, restart=True))
    assert ("new_clock" in notices(again), timing(again)) == (True, [0, 0, 5])


def test_a_list_is_answered_in_order_and_a_bad_post_spoils_no_other(serve):
    server = serve()
    posts = [post(0), post(0, junction="nowhere"), post(5), post(5), 7, post(4), post(5, junction=EAST)]
    answers = server.ask(posts)
    outcomes = [answer.get("action") or answer["error"]["code"] for answer in answers]
    assert outcomes == ["hold", "unknown_junction", "change", "change", "invalid", "stale", "hold"]
    assert answers[2] == answers[3]
    assert [line["post"] for line in server.log("decision")] == [posts[0], posts[2], posts[6]]
    assert server.ask([]) == []


def test_unix_times_are_held_to_the_servers_clock(serve):
    server = serve(config={"serve": {"max_skew_s": 30}})
    assert server.refuses(post(time.time() - 60), 409)["code"] == "stale"
    assert server.refuses(post(time.time() + 86400), 409)["code"] == "future"
    assert "without quotes" in server.refuses(post("2026-03-04T07:00:00"), 400)["message"]
    assert "milliseconds" in server.refuses(post(1000 * time.time()), 400)["message"]
    assert server.ask(post(time.time(), green_s=30))["action"] == "change"


def test_a_clock_that_stays_wrong_is_taken_and_still_counts_as_a_neighbour(serve):
    server = serve(config={"serve": {"resync_s": 0.2, "max_skew_s": 10}})
    server.refuses(post(time.time() + 3600), 409)
    time.sleep(0.25)
    assert {"new_clock", "wrong_clock"} <= set(notices(server.ask(post(time.time() + 3600))))
    assert set(notices(server.ask(post(time.time(), junction=EAST, green_s=30)))) == {
        "first_post",
        "missing_neighbours",
    }


def test_after_silence_the_display_is_taken_as_new(serve):
    server = serve()
    server.ask(post(0, green_s=30, queues={}))
    resumed = server.ask(post(100))
    assert (resumed["action"], timing(resumed), list(notices(resumed))) == (
        "hold",
        [0, 0, 5],
        ["after_silence"],
    )


def test_advice_that_is_not_followed_keeps_its_whole_clearance(serve):
    server = serve()
    server.ask(post(0, green_s=30))
    again = server.ask(post(2, queues={"EL": 20}))
    assert (again["action"], again["phase"], timing(again)) == ("change", "NTST", [3, 2, 10])
    assert "advice stands" in notices(again)["display_differs"]["message"]
    afresh = server.ask(post(5, queues={"EL": 20, "WL": 20}))
    assert (afresh["phase"], afresh["decided_by"], timing(afresh)) == ("ELWL", "controller", [3, 2, 10])


def test_another_display_than_the_advised_gets_its_own_minimum_or_clearance(serve):
    server = serve()
    server.ask(post(0, green_s=30))
    other = server.ask(post(10, "NLSL", green_s=1))
    assert (other["action"], other["phase"], timing(other)) == ("hold", "NLSL", [0, 0, 4])
    ending = server.ask(post(12, "NLSL", display="yellow"))
    assert (ending["action"], timing(ending)) == ("clearing", [3, 2, 10])
    assert "display_differs" in notices(other) and "display_differs" in notices(ending)
    assert server.metrics()[f'greenwise_display_differences_total{{junction="{HERE}"}}'] == 2


def test_a_green_that_comes_early_shortens_nothing(serve):
    server = serve()
    server.ask(post(0, green_s=30))
    early = server.ask(post(1, "NTST", green_s=1))
    assert (early["action"], timing(early)) == ("clearing", [2, 2, 9])
    assert "before its clearance" in notices(early)["display_differs"]["message"]


def test_a_neighbours_queue_counts_only_while_it_is_fresh(serve):
    """NT leads out of the grid, and ST towards the junction to the north."""
    server = serve()

    def ask(time_s):
        return server.ask(post(time_s, "ELWL", queues={"ST": 9, "ET": 4}, green_s=30, restart=True))

    missing = ask(0)
    assert "9 queued, less 0" in missing["reason"]
    assert sorted(notices(missing)["missing_neighbours"]["junctions"]) == [NORTH, EAST]
    server.ask(post(1, junction=NORTH, queues={"ST": 20}))
    fresh = ask(2)
    assert (fresh["phase"], notices(fresh)["missing_neighbours"]["junctions"]) == ("ETWT", [EAST])
    stale = ask(20)
    assert (stale["reason"], notices(stale)["stale_neighbours"]["junctions"]) == (missing["reason"], [NORTH])


def test_a_queue_is_estimated_behind_a_loop(serve):
    server = serve()
    lanes = {name: {"occupied": name == "NL"} for name in post(0)["lanes"]}
    for time_s in range(0, 60, 10):
        answer = server.ask(post(time_s, lanes=lanes, green_s=30, restart=True))
    assert "6 queued" in answer["reason"]  # one at first, then about 400 an hour for 50 s


def test_a_lane_left_out_is_on_recall_and_a_loop_is_enough(serve):
    server = serve()
    lanes = {name: {"occupied": name == "ET"} for name in post(0)["lanes"]}
    assert "rests" in server.ask(post(0, green_s=30, lanes=lanes))["reason"]
    del lanes["NL"]
    answer = server.ask(post(5, lanes={**lanes, "ET": {"occupied": False}}))
    assert ("NL" in answer["phase"], notices(answer)["recall"]["lanes"]) == (True, ["NL"])
    for time_s in range(15, 60, 10):
        answer = server.ask(post(time_s, lanes=lanes, green_s=30, restart=True))
    assert "6 queued" in answer["reason"]  # one at first, then 400 an hour for 50 s


def test_the_junctions_own_limits_hold(serve):
    limits = {
        "max_green_s": 40,
        "yellow_s": 4,
        "service_limit_s": 400,
        "walks": {"WALK_N": {"length_m": 15, "push_button": True}},
    }
    server = serve(config={"protocol": {"junctions": {HERE: limits}}})
    assert server.get(f"/v1/junctions/{HERE}")["crossings"] == ["WALK_N"]
    queues = {"ET": 20, "WT": 20, "NL": 1}
    assert server.ask(post(0, "NTST", green_s=30, queues=queues))["walks"]["showing"] == []
    server.ask(post(6, queues=queues))
    walking = server.ask(post(11, queues=queues, walk_calls=["WALK_N"]))
    assert (walking["action"], walking["walks"]["showing"]) == ("hold", ["WALK_N"])
    time_s, answer = 11, walking
    while answer["action"] == "hold":
        time_s += answer["timing"]["earliest_end_in_s"]
        answer = server.ask(post(time_s, queues=queues))
    assert (answer["decided_by"], answer["override"]["cause"], answer["override"]["chosen"]) == (
        "guard",
        "max_green",
        "ETWT",
    )
    assert (time_s + answer["timing"]["yellow_in_s"], answer["timing"]["yellow_s"]) == (6 + 40, 4)
    assert answer["walks"]["clearance_s"] >= 15 / 1.07


def test_a_hosted_model_decides_within_the_deadline_or_the_fallback_does(serve, server):
    server.script = lambda _: says("<signal>D</signal>")
    config = {"serve": {"deadline_s": 0.5}, "hosted": {"max_attempts": 1}, "llm": {"failures_before_rest": 9}}
    served = serve(controller=f"llm:http://user:made-up-secret@{server.host}/v1", config=config)
    answer = served.ask(post(0, green_s=30))
    assert (answer["phase"], answer["decided_by"]) == ("NLSL", "controller")
    for junction, reply in ((EAST, None), (NORTH, Reply(status=500))):
        server.script = lambda _, reply=reply: reply
        answer = served.ask(post(0, junction=junction, green_s=30))
        assert (answer["phase"], answer["decided_by"]) == ("NTST", "fallback")
        assert ("500" if reply else "in time") in answer["fallback"]["cause"]
    server.script = lambda _: None
    _, late = served.ask(
        [
            post(0, junction="intersection_2_2", green_s=30),
            post(15, "NTST", junction="intersection_2_2", queues={"EL": 5}),
        ]
    )
    assert "waited over 0.5 s" in late["fallback"]["cause"]
    assert "made-up-secret" not in str(served.log()) + str(served.get("/v1/junctions")) + served.stop()


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--controller=plan"], "makes no decisions"),
        (["--controller=webster"], "whole network"),
        (["--controller=ddr"], "ddr-unranked"),
        (["--controller=maxpressure", "--protocol=llmlight"], "use field"),
        ([], "one --controller"),
    ],
)
def test_what_cannot_work_on_posts_is_refused_at_the_start(greenwise, words, reason):
    assert reason in greenwise.error("serve", "grid:1x1", "--port=0", "--out=log", *words, status=2)
    assert not (greenwise.folder / "log").exists()


def test_colight_is_served_while_the_rest_of_its_network_is_silent(serve, greenwise):
    (greenwise.folder / "small.json").write_text('{"colight": {"rounds": 1, "samples": 20, "max_epochs": 1}}')
    greenwise(
        "train", "colight", "grid:2x2", "--duration=300", "--config=small.json", "--threads=1", "--out=model"
    )
    server = serve(controller="colight:model")
    answers = server.ask([post(0, green_s=30), post(500, junction=EAST, green_s=30)])
    assert [answer["reason"].startswith("The critic values") for answer in answers] == [True, True]
