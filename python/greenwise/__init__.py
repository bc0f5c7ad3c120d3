"""Traffic signal control that explains itself."""

from greenwise import _threads  # noqa: F401
from greenwise._core import version as __version__
from greenwise.commands import Progress, Results, check, compare, describe, run, train
from greenwise.controller import Controller, Lights
from greenwise.errors import (
    Error,
    FileError,
    InputError,
    ResultWarning,
    RunError,
    UnsupportedError,
    UsageError,
)
from greenwise.functions import batched
from greenwise.network import Lane, Movement, Network, Phase, Signal
from greenwise.observation import NetworkObservation, Observation

__all__ = [
    "Controller",
    "Error",
    "FileError",
    "InputError",
    "Lane",
    "Lights",
    "Movement",
    "Network",
    "NetworkObservation",
    "Observation",
    "Phase",
    "Progress",
    "ResultWarning",
    "Results",
    "RunError",
    "Signal",
    "UnsupportedError",
    "UsageError",
    "__version__",
    "batched",
    "check",
    "compare",
    "describe",
    "run",
    "train",
]
