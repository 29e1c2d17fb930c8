"""Inputs that are read a little at a time, and results that are made as they are asked for."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")

CHUNK_CHARACTERS = 200_000


def in_chunks(items: Iterable[T], size: int, most: int, length: Callable[[T], int]) -> Iterator[list[T]]:
    """The first has `size` items, so that results come soon. They double up to `most`, so that batches pack well."""
    chunk: list[T] = []
    characters = 0
    try:
        for item in items:
            chunk.append(item)
            characters += length(item)
            if len(chunk) == size or characters >= CHUNK_CHARACTERS:
                yield chunk
                chunk, characters, size = [], 0, min(2 * size, most)
    except Exception:
        yield chunk  # What was read before a fault is not lost.
        raise
    yield chunk


@dataclass(frozen=True)
class Passes:
    """The results for inputs that can be counted and read again. Each loop over it edits them anew."""

    start: Callable[[], Iterator[Any]]
    length: int

    def __iter__(self) -> Iterator[Any]:
        return self.start()

    def __len__(self) -> int:
        return self.length


class _Failing:
    """A generator that has failed seems merely to have ended. This fails again, so that no result goes missing."""

    def __init__(self, stream: Iterator[Any]) -> None:
        self.stream = stream
        self.error: BaseException | None = None

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        if self.error is None:
            try:
                return next(self.stream)
            except BaseException as error:
                self.error = error
        raise self.error


class LazyList(list):
    """A loop over it takes the stream's items as they come. Any other use first reads them all, and it is then a list.

    Only the list holds on to the items that a loop has passed. So if nothing refers to it, memory stays flat.
    """

    _unread: Iterator[Any] | None = None

    @classmethod
    def of(cls, stream: Iterator[Any], ahead: int) -> list[Any]:
        """This many items are read at once. If there are no more, the result is a plain list."""
        first = list(itertools.islice(stream, ahead))
        if len(first) < ahead:
            return first
        lazy = cls()
        lazy._unread = itertools.chain(first, _Failing(stream))
        return lazy

    def __iter__(self) -> Iterator[Any]:
        if self._unread is None:
            return super().__iter__()
        self._unread, reader = itertools.tee(self._unread)
        return reader

    def _fill(self) -> None:
        if self._unread is not None:
            super().extend(list(iter(self)))
            self._unread = None

    def __bool__(self) -> bool:
        return self._unread is not None or len(self) > 0

    def __radd__(self, other: Any) -> Any:
        self._fill()
        return NotImplemented  # So that the other list adds this one, as it would any.

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return list, (self[:],)


def _filling(name: str) -> Callable[..., Any]:
    def method(*arguments: Any, **options: Any) -> Any:
        for argument in arguments:
            if isinstance(argument, LazyList):
                argument._fill()
        return getattr(list, name)(*arguments, **options)

    return method


_OPERATORS = "len getitem setitem delitem contains reversed repr eq ne lt le gt ge add iadd mul rmul imul"
for _name in (*(f"__{name}__" for name in _OPERATORS.split()), *(name for name in vars(list) if name[0] != "_")):
    setattr(LazyList, _name, _filling(_name))
