"""Where results go: standard output, or a file that appears whole or not at all."""

import os
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def open_output(path: str | None) -> Iterator[BinaryIO]:
    """Write beside the file and replace it at the end: a failure leaves it as it was, and it can be the input."""
    if path is None or path in ("-", "/dev/stdout"):
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if os.path.isdir(path) or path.endswith(os.sep):
        raise IsADirectoryError(f"{path}: this is a folder, not a file")
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device must not be replaced
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(f"{path}: its folder does not exist")
    if not all(os.access(place, os.W_OK) for place in (target, target.parent) if place.exists()):
        raise PermissionError(f"{path}: no permission to write there")
    partial = target.with_name(f".editcl-{secrets.token_hex(4)}.partial")
    with _removed_afterwards(partial):
        with open(partial, "xb") as stream:
            if target.exists():
                shutil.copymode(target, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)


@contextmanager
def _removed_afterwards(file: Path) -> Iterator[None]:
    """Also when the process is told to end, which by default runs no `finally`. It then ends as it would have."""

    def end(number: int, frame: object) -> None:
        file.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    # Only the main thread may set a handler. A signal that is ignored, as under nohup, or handled, stays so.
    names = ("SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    fatal = [one for one in signal.Signals if one.name in names and signal.getsignal(one) == signal.SIG_DFL]
    try:
        for one in fatal:
            signal.signal(one, end)
        yield
    finally:
        file.unlink(missing_ok=True)
        for one in fatal:
            signal.signal(one, signal.SIG_DFL)


def same_file(path: str | int, other: str | int) -> bool:
    """Whether two names or descriptors are one regular file, through any link, or two names would become one."""
    if os.path.exists(path) and os.path.exists(other):
        return os.path.isfile(path) and os.path.samefile(path, other)
    return isinstance(path, str) and isinstance(other, str) and os.path.realpath(path) == os.path.realpath(other)
