"""Runs a function once a module has been imported, without importing it."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # Importing typing would slow every Python's start.
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any, Callable


class Watcher:
    """A finder that lets the others find the module, and hears when it has run."""

    def __init__(self) -> None:
        self.actions: dict[str, list[Callable[[Any], None]]] = {}
        self.searching: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.actions or name in self.searching:
            return None
        from importlib.util import find_spec

        self.searching.add(name)
        try:
            spec = None if name in sys.modules else find_spec(name)
        finally:
            self.searching.remove(name)
        if spec and spec.loader:
            self.follow(spec.loader, name)
        return spec

    def follow(self, loader: Any, name: str) -> None:
        execute = loader.exec_module

        def execute_and_act(module: Any) -> None:
            execute(module)
            if module.__name__ == name:
                del loader.exec_module
                for action in self.actions.pop(name, []):
                    action(sys.modules[name])

        loader.exec_module = execute_and_act


WATCHER = Watcher()
sys.meta_path.insert(0, WATCHER)


def when_imported(name: str, action: Callable[[Any], None]) -> None:
    if name in sys.modules:
        action(sys.modules[name])
    else:
        WATCHER.actions.setdefault(name, []).append(action)
