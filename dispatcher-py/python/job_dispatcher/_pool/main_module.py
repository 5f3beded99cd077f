"""Which of the main module's names a worker has, once it has imported that module itself."""

import ast
import functools
import linecache
import multiprocessing.process
import multiprocessing.spawn
import os
import sys
from collections.abc import Iterator


def importable_names() -> frozenset[str]:
    """The functions and classes that a script defines outside its `__main__` guard.

    Empty for a notebook, a prompt or a package's `__main__.py`, which workers do not import.
    """
    main = sys.modules["__main__"]
    name = getattr(getattr(main, "__spec__", None), "name", "")
    path = getattr(main, "__file__", None)
    if path is None or name.rpartition(".")[2] == "__main__":
        return frozenset()
    return _names_in("".join(linecache.getlines(path, vars(main))))


def script_path() -> str | None:
    """The main module's path as `multiprocessing` gives it to workers, if it was run by path."""
    main = sys.modules["__main__"]
    path = getattr(main, "__file__", None)
    if path is None or getattr(main, "__spec__", None) is not None:
        return None
    folder: str = multiprocessing.process.ORIGINAL_DIR or ""  # type: ignore[attr-defined]
    return os.path.normpath(os.path.join(folder, str(path)))


def skip_if_missing(path: str | None) -> None:
    """In a worker: passes for having imported a script that has no file, such as `<stdin>`."""
    if path is not None and not os.path.exists(path):
        sys.modules["__main__"].__file__ = path


def import_if_forgotten(path: str | None) -> None:
    """In a worker: imports the script, whose path the parent drops when its last line has run."""
    if path is not None:
        process = vars(multiprocessing.current_process())
        process["_inheriting"] = True
        try:
            multiprocessing.spawn.import_main_path(path)
        finally:
            del process["_inheriting"]


@functools.lru_cache(maxsize=1)
def _names_in(source: str) -> frozenset[str]:
    try:
        definitions = set(_definitions(ast.parse(source), is_guarded=False))
    except SyntaxError:  # It has been edited since it was run.
        return frozenset()
    return frozenset(name for name, _ in definitions if (name, True) not in definitions)


def _definitions(node: ast.AST, *, is_guarded: bool) -> Iterator[tuple[str, bool]]:
    """Each module-level definition, and whether it depends on `__name__`."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name, is_guarded
        return
    if is_guarded and isinstance(node, ast.Assign):
        yield from ((each.id, True) for each in node.targets if isinstance(each, ast.Name))
    if isinstance(node, ast.If):
        is_guarded |= any(getattr(part, "id", "") == "__name__" for part in ast.walk(node.test))
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _definitions(child, is_guarded=is_guarded)
