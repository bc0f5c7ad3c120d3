"""The command line's options as keywords. The library checks them; this only spells them for it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict, Union

Path = Union[str, "os.PathLike[str]"]
Options = list[tuple[str, bytes]]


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
    sensing: str | None
    threads: int | None


class WorkOptions(EpisodeOptions, total=False):
    """What `run`, `compare` and `train` all take."""

    device: Literal["cpu", "cuda"] | None
    out: Path | None


def _plain(value: Any) -> Any:
    """What JSON can hold of a path, a NumPy value or any mapping."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else os.fsdecode(value)


def _spell(name: str, value: object) -> tuple[str, bytes]:
    if name == "config" and isinstance(value, Mapping):
        return "settings", json.dumps(value, default=_plain).encode()
    if isinstance(value, bool):
        return name, str(value).lower().encode()
    return name, os.fsencode(value if isinstance(value, (bytes, os.PathLike)) else str(value))


def spell(scenarios: Path | Iterable[Path] | None, keywords: Mapping[str, object]) -> Options:
    """The pairs for gw_py_options. A keyword that is None is left at its default."""
    listed = [scenarios] if isinstance(scenarios, (str, bytes, os.PathLike)) else scenarios or []
    pairs = [*(("scenario", scenario) for scenario in listed), *keywords.items()]
    return [_spell(name, value) for name, value in pairs if value is not None]
