"""Counts the words in a folder's files, as a map-reduce whose controller schedules the work.

Usage: word_count.py [FOLDER]. The default is the source of the standard library's asyncio.
"""

import re
import sys
import sysconfig
from collections import Counter
from pathlib import Path

from job_dispatcher import Context, Job, ProcessPool, WorkUnit


def files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"]


def words_in(path: Path) -> list[str]:
    return re.findall(r"[^\W\d_]+", path.read_text(encoding="utf-8", errors="replace").lower())


def count_file(ctx: Context, path: Path) -> Counter[str]:
    return Counter(words_in(path))


def count_folder(ctx: Context, folder: Path) -> Counter[str]:
    for path in files_in(folder):
        ctx.schedule_work(WorkUnit(path))
    counts: Counter[str] = Counter()
    for result in ctx.results():
        counts.update(result.value)
    return counts


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(sysconfig.get_path("stdlib"), "asyncio")
    with ProcessPool() as pool:
        run = pool.submit_job(Job(count_file, controller=WorkUnit(folder, worker=count_folder)))
        run.wait(progress=True)
    assert run.result() == Counter(word for path in files_in(folder) for word in words_in(path))
    for word, count in run.result().most_common(10):
        print(f"{count:7} {word}")
