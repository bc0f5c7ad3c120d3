"""Python functions as controllers."""

from __future__ import annotations

import functools
import os
import reprlib
from collections.abc import Callable, Sequence
from typing import Any, Union

from greenwise.network import Network
from greenwise.observation import NetworkObservation, Observation


class batched:
    """Marks a controller that decides for all signals in one call, as a neural network would.

    It takes a `NetworkObservation`, and returns an answer for each signal, such as an array of phases or one
    of scores by signal and phase. Answers for signals that are not asked, and scores of padding, are ignored.
    """

    def __init__(self, function: Callable[[NetworkObservation], Any]) -> None:
        self.function = function
        functools.update_wrapper(self, function, updated=())

    def __call__(self, seen: NetworkObservation) -> Any:
        return self.function(seen)


AnyController = Union[str, Callable[[Observation], Any], batched]


def name_of(controller: AnyController) -> str:
    if isinstance(controller, str):
        return controller
    while isinstance(controller, batched):
        controller = controller.function  # type: ignore[assignment]
    function = controller.func if isinstance(controller, functools.partial) else controller
    return str(getattr(function, "__name__", type(function).__name__))


def listed(answers: Any, signal_count: int) -> Sequence[Any]:
    """What a batched function returned, as a list. None leaves every signal to the fallback."""
    every = answers.tolist() if hasattr(answers, "tolist") else answers
    if every is None:
        return [None] * signal_count
    if isinstance(every, (list, tuple)) and len(every) == signal_count:
        return every
    raise ValueError(
        f"the controller answered {reprlib.repr(every)}, which is not a list or an array with an answer for"
        f" each of the {signal_count} signals"
    )


class Decider:
    """What the extension calls at each moment of decision.

    It returns a function from a signal's index to its answer, and whether scores there may be padded.
    """

    network: Network

    def __init__(self, function: Callable[[Observation], Any] | batched) -> None:
        self.function = function

    def __call__(
        self, described: Any, scene: tuple[bool, int, float, bytearray]
    ) -> tuple[Callable[[int], Any], bool]:
        if described:
            self.network = Network(described)
        seen, signals, function = NetworkObservation(self.network, scene), self.network.signals, self.function
        if isinstance(function, batched):
            return listed(function(seen), len(signals)).__getitem__, True
        return lambda s: function(Observation(seen, signals[s])), False


def spell_controller(controller: AnyController, name: str | None = None) -> tuple[Any, ...]:
    """A row for gw_py_options."""
    if callable(controller):
        return "controller", os.fsencode(name or name_of(controller)), Decider(controller)
    if not isinstance(controller, str):
        raise TypeError(f'a controller is a function or a name such as "critic:FOLDER", not {controller!r}')
    if name not in (None, controller):
        raise ValueError(f"only a function can be given a name; write {controller!r}: {controller!r}")
    return "controller", os.fsencode(controller)
