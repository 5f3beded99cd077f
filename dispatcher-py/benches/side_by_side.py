"""Times rivals in turns within one run, and prints tables of their ratios."""

import gc
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

Trial = Callable[[], Callable[[], object]]
"""Sets up, untimed, and returns the work to time."""


def best_seconds(rivals: Mapping[str, Trial], *, rounds: int = 5) -> dict[str, float]:
    """Each rival's shortest time. They take turns, so that a slow spell falls on all of them."""
    best = dict.fromkeys(rivals, float("inf"))
    for _ in range(rounds):
        for name, set_up in rivals.items():
            work = set_up()
            gc.collect()
            start = time.perf_counter()
            work()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def ratio(ours: float, peer: float, target: float | None = None) -> str:
    """How many times shorter our time is than the peer's, and whether that meets `target`."""
    times = peer / ours
    shown = f"{times:.{2 if times < 1.5 else 1}f}x"
    if target is None:
        return shown
    return f"{shown} ({'meets' if times >= target else 'MISSES'} {target:g}x)"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table with aligned columns."""
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for row in cells:
        print("|", " | ".join(map(str.ljust, row, widths)), "|")
