"""Python functions as controllers."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any, Union

import numpy as np

from greenwise.network import Network, Signal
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


def plain(value: Any) -> Any:
    """An array or a tensor as Python numbers."""
    return value.tolist() if hasattr(value, "tolist") else value


def spell_answer(signal: Signal, answer: Any, padded: bool) -> tuple[int, Any, str | None]:
    reason = None
    if isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[1], str):
        answer, reason = answer
    if isinstance(answer, str):
        answer = next((p for p, phase in enumerate(signal.phases) if phase.name == answer.upper()), answer)
    answer = plain(answer)
    if isinstance(answer, (list, tuple)):
        answer = list(answer[: len(signal.phases)] if padded else answer)
    return signal.index, answer, reason


class Decider:
    """What the extension calls at each moment of decision."""

    network: Network

    def __init__(self, function: Callable[[Observation], Any] | batched) -> None:
        self.function = function

    def __call__(self, described: Any, scene: tuple[bool, int, float, bytearray]) -> list[Any]:
        if described:
            self.network = Network(described)
        seen, signals = NetworkObservation(self.network, scene), self.network.signals
        asked = np.flatnonzero(seen.asked).tolist()
        if isinstance(self.function, batched):
            every = plain(self.function(seen))
            if len(every) != len(signals):
                raise ValueError(f"the controller gave {len(every)} answers for {len(signals)} signals")
            return [spell_answer(signals[s], every[s], True) for s in asked if every[s] is not None]
        answers = ((signals[s], self.function(seen[s])) for s in asked)
        return [spell_answer(signal, answer, False) for signal, answer in answers if answer is not None]


def spell_controller(controller: AnyController, name: str | None = None) -> tuple[Any, ...]:
    """A row for gw_py_options."""
    if callable(controller):
        return "controller", os.fsencode(name or name_of(controller)), Decider(controller)
    if not isinstance(controller, str):
        raise TypeError(f'a controller is a function or a name such as "critic:FOLDER", not {controller!r}')
    if name not in (None, controller):
        raise ValueError(f"only a function can be given a name; write {controller!r}: {controller!r}")
    return "controller", os.fsencode(controller)
