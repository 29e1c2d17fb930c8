"""Waiting for Transformers to be imported, so that a program which never uses it does not pay for it."""

import copy
import sys
import threading
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any

LIBRARY = "transformers"


def once_transformers_is_imported(action: Callable[[], object]) -> None:
    if sys.modules.get(LIBRARY):
        action()
    else:
        sys.meta_path.insert(0, _Watcher(action))


class _Watcher:
    """A finder that finds what the others do, and learns when those modules have run.

    A module of this package may be what imports Transformers, and the action may need that module whole. So it waits
    for the outermost of them, which a plain post-import hook would not.
    """

    def __init__(self, action: Callable[[], object]) -> None:
        self.action, self.thread = action, threading.local()
        self.waiting = threading.Lock()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if self.waiting.locked() or not (name == LIBRARY or name.startswith(f"{__package__}.")):
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.loader:
            run, spec.loader = spec.loader.exec_module, copy.copy(spec.loader)
            spec.loader.exec_module = lambda module: self._run(run, module, spec)
        return spec

    def _run(self, run: Any, module: Any, spec: Any) -> None:
        spec.loader = module.__loader__ = run.__self__
        self.thread.depth = (depth := getattr(self.thread, "depth", 0)) + 1
        try:
            run(module)
            self.thread.imported = getattr(self.thread, "imported", False) or spec.name == LIBRARY
        finally:
            self.thread.depth = depth
            if not depth and getattr(self.thread, "imported", False) and self.waiting.acquire(blocking=False):
                self.action()
