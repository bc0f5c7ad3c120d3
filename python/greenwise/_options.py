"""The command line's options as keywords. The library checks them; this only spells them for it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict, Union

Path = Union[str, "os.PathLike[str]"]
Options = list[tuple[str, bytes]]
PATHS = ("scenario", "roadnet", "flow", "config", "out", "base", "critic", "ranker")
LISTS = ("signals", "sensing")


class ScenarioOptions(TypedDict, total=False):
    """What shapes a scenario and its signals. `config` is a file, or a dict of what the file would hold."""

    roadnet: Path | None
    flow: Path | None
    protocol: str | None
    seed: int | None
    config: Path | Mapping[str, Any] | None


class EpisodeOptions(ScenarioOptions, total=False):
    """What shapes a simulation. Times are in seconds."""

    duration: float | None
    jitter: float | None
    sensing: str | Iterable[str] | None
    threads: int | None


class WorkOptions(EpisodeOptions, total=False):
    """What `run`, `compare` and `train` all take."""

    device: Literal["cpu", "cuda"] | None
    out: Path | None


def _plain(value: Any) -> Any:
    """What JSON can hold of a path, a NumPy value or any mapping."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, (bytes, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"config holds {value!r}, which is not a number, text, a path, a list or a dict")


def spell_text(text: Path | bytes) -> bytes:
    """With a leading ~ expanded, as a shell would have done."""
    return os.path.expanduser(os.fsencode(text))  # noqa: PTH111, since a pathlib.Path would spoil a URL


def _spell(name: str, value: object) -> tuple[str, bytes]:
    if name == "config" and isinstance(value, Mapping):
        return "settings", json.dumps(value, default=_plain).encode()
    if isinstance(value, (str, bytes, os.PathLike)):
        return name, spell_text(value)
    if name in LISTS and isinstance(value, Iterable) and not isinstance(value, Mapping):
        return name, os.fsencode(",".join(map(str, value)))
    if name in PATHS:
        raise TypeError(f"{name} must be a str or a path, not {value!r}")
    return name, str(value).lower().encode() if isinstance(value, bool) else os.fsencode(str(value))


def spell(scenarios: Path | Iterable[Path] | None, keywords: Mapping[str, object]) -> Options:
    """The pairs for gw_py_options. A keyword that is None is left at its default."""
    listed = (
        scenarios
        if isinstance(scenarios, Iterable) and not isinstance(scenarios, (str, bytes))
        else [scenarios]
    )
    pairs = [*(("scenario", scenario) for scenario in listed), *keywords.items()]
    return [_spell(name, value) for name, value in pairs if value is not None]
