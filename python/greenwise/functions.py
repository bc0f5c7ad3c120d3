"""Python functions as controllers."""

from __future__ import annotations

import functools
import os
import reprlib
import sys
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType, MethodType
from typing import Any, Union

from greenwise._options import spell_text
from greenwise.network import Network
from greenwise.observation import NetworkObservation, Observation


class batched:
    """Marks a controller that decides for all signals in one call, as a neural network would.

    It takes a `NetworkObservation`, and returns an answer for each signal, such as an array of phases or one
    of scores by signal and phase. Answers for signals that are not asked, and scores of padding, are ignored.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"batched takes a function, not {function!r}")
        self.function = function
        functools.update_wrapper(self, function, updated=())

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Any]:
        """So that it may mark a method."""
        binds = instance is not None and isinstance(self.function, FunctionType)
        return MethodType(self, instance) if binds else self

    def __reduce__(self) -> str | tuple[Any, ...]:
        """As a decorator it has taken its function's name, by which pickle must then find it."""
        name = getattr(self, "__qualname__", "")
        named = getattr(sys.modules.get(self.__module__), name, None)
        return name if named is self else (batched, (self.function,))


AnyController = Union[str, Callable[[Observation], Any], Callable[[NetworkObservation], Any]]


def layers(function: Any) -> Iterator[Any]:
    """A function, and then those within it, through partials, methods and decorators."""
    while function is not None:
        yield function
        if isinstance(function, functools.partial):
            function = function.func
        else:
            function = getattr(function, "__func__", getattr(function, "__wrapped__", None))


def is_batched(function: Any) -> bool:
    return any(
        isinstance(layer, batched) or isinstance(type(layer).__call__, batched) for layer in layers(function)
    )


def name_of(controller: AnyController) -> str:
    if isinstance(controller, str):
        return controller
    within = list(layers(controller))
    return next((str(f.__name__) for f in within if hasattr(f, "__name__")), type(within[-1]).__name__)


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

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.is_batched = function, is_batched(function)

    def __call__(
        self, described: Any, scene: tuple[bool, int, float, bytearray]
    ) -> tuple[Callable[[int], Any], bool]:
        if described:
            self.network = Network(described)
        seen, signals, function = NetworkObservation(self.network, scene), self.network.signals, self.function
        if self.is_batched:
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
    kind, colon, model = controller.partition(":")
    return "controller", os.fsencode(kind + colon) + spell_text(model)
