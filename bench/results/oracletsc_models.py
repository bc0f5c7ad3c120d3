"""The parts of the page's OracleTSC section on single models: a pretrained one, and those that ship."""

import json

from .cells import MODEL, Cell, Json
from .estimates import estimate, holm
from .evidence import Controller, Evidence, rule
from .markdown import NOT_RUN, interval, p_value, paragraph, share, table
from .traffic_seeds import paired_difference, trip_times

EPISODES, DURATION_S = 4, 1500
DECODINGS = {"likeliest": {"answers": 0}, "sampled": {"answers": 1, "execute": "first"}}
SHIPPED_CASES = (
    ("libsignal", "cityflow1x1"),
    ("libsignal", "cologne1"),
    ("resco", "cologne1"),
    ("resco", "ingolstadt1"),
    ("field", "cityflow1x1"),
    ("field", "cologne1"),
    ("llmlight", "cityflow1x1"),
)
RULES = ("actuated", "advanced-maxpressure")


def short_runs(evidence: Evidence, who: Controller, decoding: str) -> Json | None:
    options = ("--seeds", str(EPISODES), "--jitter", "30", "--duration", str(DURATION_S))
    cell = Cell(
        name=f"compare/llmlight/{who.name}/{decoding}/cityflow1x1",
        command=("compare",),
        scenarios=("cityflow1x1",),
        options=("--protocol", "llmlight", "--controller", f"oracletsc:{MODEL}", *options),
        config=json.dumps({"voting": DECODINGS[decoding], "lm": {"max_answer_tokens": 64}}, sort_keys=True),
        model=who.model,
    )
    result = evidence.result(cell)
    return result.output["results"][0] if result else None


def trip_time(result: Json | None) -> str:
    return interval(estimate(trip_times(result)) if result else None, 1)


def answer_share(result: Json | None, key: str) -> str:
    if not result:
        return NOT_RUN
    return share(*(sum(run["language"][name] for run in result["runs"]) for name in (key, "decisions")))


def pretrained(evidence: Evidence) -> list[str]:
    (untuned,) = evidence.trained("oracletsc-smollm2-untuned", seeds=1)
    (warm,) = evidence.trained("oracletsc-smollm2", "warm-start", seeds=1)
    (tuned,) = evidence.trained("oracletsc-smollm2", seeds=1)
    results = {("Untuned", "likeliest"): short_runs(evidence, untuned, "likeliest")}
    for decoding in DECODINGS:
        results["Warm start", decoding] = short_runs(evidence, warm, decoding)
        results["PPO", decoding] = short_runs(evidence, tuned, decoding)
    rows = [
        [*labels, trip_time(result), answer_share(result, "valid"), answer_share(result, "faithful")]
        for labels, result in results.items()
    ]
    pairs = [(results["PPO", decoding], results["Warm start", decoding]) for decoding in DECODINGS]
    changes = [paired_difference(after, before) if after and before else None for after, before in pairs]
    paired = zip(DECODINGS, changes, holm(changes), strict=True)
    return [
        "### SmolLM2-135M-Instruct",
        paragraph(
            f"""One short run with a LoRA adapter on `cityflow1x1`. It is under `llmlight`, whose four phases
            and longer interval make it several times cheaper. The figures are over {EPISODES} jittered
            episodes of {DURATION_S} s. `advanced-maxpressure` replaces an invalid answer, so a row with few
            valid ones shows that rule's trip time, not the model's."""
        ),
        table(["Training", "Answer", "Trip s", "Valid", "Faithful"], rows, text_columns=2),
        "What PPO adds to the warm start, paired by episode:",
        table(
            ["Answer", "Trip s", "Holm p"],
            [[d, interval(change, 1, "+"), p_value(p)] for d, change, p in paired],
        ),
    ]


def shipped(evidence: Evidence) -> list[str]:
    rows = []
    for protocol, city in SHIPPED_CASES:
        model = evidence.over_seeds(evidence.shipped("oracletsc", protocol), city, protocol)
        rules = [evidence.over_seeds(rule(kind), city, protocol) for kind in RULES]
        rows.append(
            [f"`{protocol}`", f"`{city}`", *map(trip_time, (*rules, model)), answer_share(model, "faithful")]
        )
    headings = ["Protocol", "Scenario", *(f"`{kind}`" for kind in RULES), "**`oracletsc`**", "Faithful"]
    return [
        "### The shipped models",
        "They were trained on generated grids alone. Trip time in seconds, over seeds without jitter:",
        table(headings, rows, text_columns=2),
    ]
