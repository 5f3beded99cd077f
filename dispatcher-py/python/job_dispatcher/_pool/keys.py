"""What a result is stored under. Journals keep these bytes, so their form is fixed."""

import os
from collections.abc import Callable
from numbers import Integral
from typing import Any, TypeAlias

Key: TypeAlias = "str | bytes | int | os.PathLike[str] | tuple[Key, ...]"


def encode_key(key: object) -> bytes:
    """The same bytes for equal keys, and for a path and its text; different ones otherwise."""
    if isinstance(key, os.PathLike):
        key = os.fspath(key)
    if isinstance(key, str):
        return b"s" + key.encode(errors="surrogatepass")
    if isinstance(key, bytes):
        return b"b" + key
    if isinstance(key, Integral):
        return b"i%d" % int(key)
    if isinstance(key, tuple):
        return b"t" + b"".join(b"%d:%b" % (len(part), part) for part in map(encode_key, key))
    hint = "; only map takes a function of the item" if callable(key) else ""
    raise TypeError(
        "a key must be a string, bytes, an integer, a path or a tuple of those, "
        f"not {type(key).__name__}{hint}"
    )


def encode_name(fn: Callable[..., Any]) -> bytes:
    """The function's qualified name, if that tells it from all others."""
    name = getattr(fn, "__qualname__", None) or getattr(fn, "__name__", None)
    if not isinstance(name, str) or "<" in name:
        raise ValueError(
            f"a journal stores results under their function's name, and {fn!r} has no name of its "
            "own: use a function that is defined at the top of a module, not a lambda, a closure "
            "or a partial"
        )
    return f"{getattr(fn, '__module__', None) or ''}:{name}".encode(errors="surrogatepass")
