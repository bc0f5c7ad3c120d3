"""The page's section on the real CityFlow.

Few machines have that, so drive_cityflow.py records its figures. They stand until the model changes.
"""

import json
from pathlib import Path

from . import published
from .cache import model_fingerprint
from .evidence import CITIES, Evidence
from .markdown import NOT_RUN, paragraph, table

VERSION = 1
RECORD = Path(__file__).with_name("cityflow.json")
MODEL = "critic-llmlight"
ROWS = (("critic", False), ("critic", True), ("maxpressure", True))  # the controller, and lane changing


def recorded_att_s(evidence: Evidence) -> dict[tuple[str, bool], list[float]]:
    """Empty until the page has the same model's own runs, which these are to be read beside."""
    if not evidence.runs([evidence.shipped("critic", "llmlight")], "llmlight"):
        return {}
    record = json.loads(RECORD.read_text())
    if record["version"] != VERSION or record["model"] != model_fingerprint(evidence.models / MODEL):
        return {}
    return {(row["controller"], row["lane_change"]): row["att_s"] for row in record["rows"]}


def cityflow_section(evidence: Evidence) -> list[str]:
    att_s, best = recorded_att_s(evidence), published.BEST
    rows = [[f"{best.method} [{best.source}]", "on", *(f"{s:.2f}" for s in best.att_s)]]
    for row in ROWS:
        label = "**`critic`, shipped**" if row[0] == "critic" else f"`{row[0]}`"
        figures = [f"{s:.2f}" for s in att_s[row]] if row in att_s else [NOT_RUN] * len(CITIES)
        rows.append([label, "on" if row[1] else "off", *figures])
    below = [own < theirs for own, theirs in zip(att_s.get(("critic", True), ()), best.att_s, strict=False)]
    return [
        "### ATT on the real CityFlow",
        paragraph(
            """CityFlow moves the vehicles, with seed 0, and
            [`greenwise.Controller`](python.md#your-own-simulator) runs its signals.
            `python -m bench.results.drive_cityflow` records these figures, and fails unless the row without
            lane changing is that of the built-in simulator. With lane changing, CityFlow does not repeat
            itself exactly, so a last digit may differ. `maxpressure` is there to compare with its published
            row above."""
        ),
        table(["Controller", "Lane changing", *CITIES], rows, text_columns=2),
        f"With lane changing, `critic` is below the best published ATT on {sum(below)} of {len(below)}."
        * bool(below),
    ]
