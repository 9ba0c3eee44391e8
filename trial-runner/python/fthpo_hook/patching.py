"""Puts our code around a library's methods.

An `around` function takes the original, then the call's own arguments, `self` included.
"""

from __future__ import annotations

import functools
from typing import Any, Callable

Method = Callable[..., Any]


def wrap(owner: Any, name: str, around: Method) -> None:
    """Wraps a method or class method, if `owner` itself defines one by that name."""
    found = vars(owner).get(name)
    original: Any = found.__func__ if isinstance(found, classmethod) else found
    if not callable(original):
        return

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return around(original, *args, **kwargs)

    setattr(owner, name, classmethod(wrapper) if isinstance(found, classmethod) else wrapper)


def outermost(around: Method) -> Method:
    """Applies `around` once, however many overrides call each other through super()."""
    active = False

    def once(original: Method, /, *args: Any, **kwargs: Any) -> Any:
        nonlocal active
        if active:
            return original(*args, **kwargs)
        active = True
        try:
            return around(original, *args, **kwargs)
        finally:
            active = False

    return once


def wrap_family(base: Any, arounds: dict[str, Method]) -> None:
    """Wraps methods in `base` and in every later subclass, which may never call super()."""
    guarded = {name: outermost(around) for name, around in arounds.items()}

    def wrap_class(member: type) -> None:
        for name, around in guarded.items():
            wrap(member, name, around)

    def on_subclass(subclass: type, /, **kwargs: Any) -> None:
        super(base, subclass).__init_subclass__(**kwargs)
        wrap_class(subclass)

    wrap_class(base)
    base.__init_subclass__ = classmethod(on_subclass)


def replace_argument(
    args: tuple[Any, ...], kwargs: dict[str, Any], name: str, change: Callable[[Any], Any]
) -> tuple[Any, ...]:
    """Changes a call's first argument, given by position or as `name`. Returns the new `args`."""
    if args:
        return (change(args[0]), *args[1:])
    kwargs[name] = change(kwargs.get(name))
    return args
