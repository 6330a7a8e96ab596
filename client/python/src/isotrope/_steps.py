"""Lets logic be written once, and run either blocking or under asyncio.

Logic is a generator that yields a Wait wherever it needs the outside world. `run` and `arun` drive
it, and `operation` picks between them by the class that a method is called on.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator, Iterator
from contextlib import closing
from functools import partial, wraps
from types import MethodType
from typing import Any, Concatenate, Generic, NamedTuple, ParamSpec, TypeVar, cast, overload

P = ParamSpec("P")
T = TypeVar("T")


class Wait(NamedTuple):
    """Two ways to get one value."""

    blocking: Callable[[], Any]
    awaiting: Callable[[], Awaitable[Any]]


Steps = Generator[Wait, Any, T]


def either(blocking: Callable[[], T], awaiting: Callable[[], Awaitable[T]]) -> Steps[T]:
    return cast(T, (yield Wait(blocking, awaiting)))


def sleep(seconds: float) -> Steps[None]:
    return either(partial(time.sleep, seconds), partial(asyncio.sleep, seconds))


def off_loop(work: Callable[[], T]) -> Steps[T]:
    return either(work, partial(asyncio.to_thread, work))


def run(steps: Steps[T]) -> T:
    resume = partial(steps.send, None)
    with closing(steps):
        while True:
            try:
                wait = resume()
            except StopIteration as end:
                return cast(T, end.value)
            try:
                resume = partial(steps.send, wait.blocking())
            except Exception as error:
                resume = partial(steps.throw, error)


async def arun(steps: Steps[T]) -> T:
    resume = partial(steps.send, None)
    with closing(steps):
        while True:
            try:
                wait = resume()
            except StopIteration as end:
                return cast(T, end.value)
            try:
                resume = partial(steps.send, await wait.awaiting())
            except Exception as error:
                resume = partial(steps.throw, error)


class Blocking:
    """Marks a class whose operations return their results."""


class Awaiting:
    """Marks a class whose operations are coroutines."""


class operation(Generic[P, T]):
    """Makes a method of some logic. Looked up on the class it stays logic, for others to reuse."""

    def __init__(self, logic: Callable[Concatenate[Any, P], Steps[T]]) -> None:
        @wraps(logic)
        def blocking(*args: Any, **kwargs: Any) -> T:
            return run(logic(*args, **kwargs))

        @wraps(logic)
        async def awaiting(*args: Any, **kwargs: Any) -> T:
            return await arun(logic(*args, **kwargs))

        self._logic, self._blocking, self._awaiting = logic, blocking, awaiting

    @overload
    def __get__(self, of: None, owner: type) -> Callable[Concatenate[Any, P], Steps[T]]: ...
    @overload
    def __get__(self, of: Blocking, owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, of: Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, of: object, owner: type) -> Any:
        if of is None:
            return self._logic
        return MethodType(self._awaiting if isinstance(of, Awaiting) else self._blocking, of)


class paged(Generic[P, T]):
    """Like `operation`, for logic that gives the steps of one page after another."""

    def __init__(self, logic: Callable[Concatenate[Any, P], Iterator[Steps[T]]]) -> None:
        @wraps(logic)
        def blocking(*args: Any, **kwargs: Any) -> Iterator[T]:
            return map(run, logic(*args, **kwargs))

        @wraps(logic)
        async def awaiting(*args: Any, **kwargs: Any) -> AsyncIterator[T]:
            for page in logic(*args, **kwargs):
                yield await arun(page)

        self._logic, self._blocking, self._awaiting = logic, blocking, awaiting

    @overload
    def __get__(
        self, of: None, owner: type
    ) -> Callable[Concatenate[Any, P], Iterator[Steps[T]]]: ...
    @overload
    def __get__(self, of: Blocking, owner: type) -> Callable[P, Iterator[T]]: ...
    @overload
    def __get__(self, of: Awaiting, owner: type) -> Callable[P, AsyncIterator[T]]: ...
    def __get__(self, of: object, owner: type) -> Any:
        if of is None:
            return self._logic
        return MethodType(self._awaiting if isinstance(of, Awaiting) else self._blocking, of)
