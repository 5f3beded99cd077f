"""A service with worker threads, leases and a journal, which is killed and carries on.

It sends 40 invoices. The first run is killed halfway. The second finds the unfinished ones in the
journal, and is given nothing else.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from job_dispatcher import ClosedError, Executor, JobDispatcher

INVOICES = range(40)


def send_invoice(invoice: int, outbox: Path) -> None:
    """Safe to repeat: a job that was running at the kill runs again."""
    time.sleep(0.005)
    (outbox / f"invoice-{invoice}.txt").write_text("Please pay.\n")


def work(executor: Executor, outbox: Path) -> None:
    with suppress(ClosedError):
        while lease := executor.start_next_job(timeout=None):
            with lease:
                if lease.job_id == 20 and lease.attempt == 1:
                    os.kill(os.getpid(), signal.SIGKILL)
                if lease.attempt > 1:
                    print(f"  invoice {lease.job_id} was interrupted: attempt {lease.attempt}")
                send_invoice(lease.job_id, outbox)


def serve(folder: Path, new_invoices: list[int]) -> None:
    executors = [Executor(f"worker-{number}", capacity=1) for number in range(3)]
    workers = [threading.Thread(target=work, args=(e, folder / "outbox")) for e in executors]
    with JobDispatcher(executors, max_backlog=None, journal=folder / "journal") as dispatcher:
        print(f"  {dispatcher.stats().accepted} invoices came back from the journal", flush=True)
        dispatcher.dispatch_many(new_invoices)
        for worker in workers:
            worker.start()
        while any(executor.load for executor in executors):
            time.sleep(0.01)
    for worker in workers:
        worker.join()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        outbox = Path(folder, "outbox")
        outbox.mkdir()
        for name, invoices in ("first", INVOICES), ("second", range(0)):
            print(f"The {name} run:", flush=True)
            run = subprocess.run([sys.executable, __file__, folder, *map(str, invoices)])
            sent = len(list(outbox.iterdir()))
            ending = "was killed" if run.returncode == -signal.SIGKILL else "ended"
            print(f"  it {ending} with {sent} of {len(INVOICES)} sent")
        assert run.returncode == 0 and sent == len(INVOICES)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        serve(Path(sys.argv[1]), [int(invoice) for invoice in sys.argv[2:]])
    else:
        main()
