"""Text files as people save them."""

import codecs
import io
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO

StrPath = str | os.PathLike[str]

MAX_LINE = 100_000_000  # characters: room for the longest text that can be edited, escaped, and the rest of its row

_CONTROL_CHARACTER = re.compile("[\x01-\x08\x0e-\x19]")
# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = {"\ufeff".encode(name): name for name in ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")}


def find_encoding(head: bytes) -> tuple[bytes, str]:
    """The byte-order mark that these bytes begin with, which may be empty, and the Unicode encoding of the rest."""
    mark = next((mark for mark in _MARKS if head.startswith(mark)), b"")
    return mark, _MARKS.get(mark) or json.detect_encoding(head)


def decode_head(head: bytes) -> str:
    """The start of a text, which may end in half a character."""
    mark, encoding = find_encoding(head)
    return head[len(mark) :].decode(encoding, "replace")


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# A stream cannot be read twice, and the first byte that is not UTF-8 may be its last.
codecs.register_error("editcl-windows-1252", _as_windows_1252)


@contextmanager
def open_text(path: StrPath) -> Iterator[TextIO]:
    """Stream a file, or standard input for "-", in UTF-8, UTF-16 or Windows-1252. Line ends are kept."""
    with ExitStack() as stack:
        stream: Any = sys.stdin.buffer if path == "-" else stack.enter_context(_open_bytes(path))
        if not hasattr(stream, "peek"):
            stream = io.BufferedReader(stream)
            stack.callback(_release, stream)
        head = stream.peek()
        (mark, encoding), sample = find_encoding(head), decode_head(head)
        # Without a byte-order mark, binary data can pass for UTF-16, but not for English in it.
        implausible = not mark and encoding != "utf-8" and head.count(0) < len(head) // 4
        if implausible or "\0" in sample or len(_CONTROL_CHARACTER.findall(sample)) > 2 + len(sample) // 50:
            raise ValueError(f"{path}: this is not a text file (it holds NUL or control bytes); save it as text or CSV")
        errors = "editcl-windows-1252" if encoding == "utf-8" else "strict"
        if mark:  # These codecs drop it, and tell a caller that it was there.
            encoding = "utf-8-sig" if encoding == "utf-8" else encoding[: len("utf-16")]
        text = io.TextIOWrapper(stream, encoding, errors, newline="")
        stack.callback(_release, text)
        try:
            yield text
        except UnicodeDecodeError as error:
            raise ValueError(f"{path}: this is not valid {encoding.upper()} text ({error.reason})") from None


def _release(wrapper: io.BufferedReader | io.TextIOWrapper) -> None:
    """Leave standard input open. If the reader was abandoned, the garbage collector may have closed its file first."""
    if not wrapper.closed:
        wrapper.detach()


def _open_bytes(path: StrPath) -> io.BufferedReader:
    if os.path.isdir(path):
        raise IsADirectoryError(f"{path}: this is a folder, not a file")
    if not os.path.exists(path):
        raise FileNotFoundError(f"{path}: no such file")
    return open(path, "rb")


def stream_lines(text: TextIO, path: StrPath, limit: int | None = None) -> Iterator[str]:
    """Each line with its end. One that is too long is refused before the rest of it is read."""
    limit = limit or MAX_LINE
    for number, line in enumerate(iter(lambda: text.readline(limit + 2), ""), 1):
        if len(line) > limit and len(line.rstrip("\r\n")) > limit:
            raise ValueError(f"{path}, line {number}: a line can have at most {limit:,} characters; split it")
        yield line


def read_lines(path: StrPath) -> list[str]:
    """The file's lines, stripped."""
    with open_text(path) as text:
        return [line.strip() for line in stream_lines(text, path)]


def read_aligned(paths: Sequence[StrPath]) -> list[tuple[str, ...]]:
    """Line n of every file, for each n. Only blank lines at the end may make one file longer than another."""
    files = [read_lines(path) for path in paths]
    shortest = min(range(len(files)), key=lambda i: len(files[i]))
    length = len(files[shortest])
    for path, lines in zip(paths, files, strict=True):
        if any(lines[length:]):
            raise ValueError(
                f"{path}, line {length + 1}: line-aligned files must be equally long, "
                f"but it has {len(lines)} lines and {paths[shortest]} has {length}"
            )
    return list(zip(*files, strict=False))
