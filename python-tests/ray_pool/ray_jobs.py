"""Jobs for the tests of what only a Ray pool does, and ways to watch them."""

import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from job_dispatcher import current_executor


def until(condition):
    """Waits for `condition` to give something true, and returns that."""
    give_up = time.monotonic() + 40
    while time.monotonic() < give_up:
        if found := condition():
            return found
        time.sleep(0.01)
    raise TimeoutError("it never happened")


def live_actors():
    """The class of each of the cluster's actors that is not dead, placed or not."""
    from ray._private.state import actors

    return sorted(each["ActorClassName"] for each in actors().values() if each["State"] != "DEAD")


def switchboard_pid():
    """Of the one pool that has one, while it is alive."""
    from ray._private.state import actors

    wanted = ("RayPoolSwitchboard", "ALIVE")
    found = (
        each for each in actors().values() if (each["ActorClassName"], each["State"]) == wanted
    )
    return next((each["Pid"] for each in found), None)


# Ray writes its notices, such as of another test's dead node, to every driver's stdout.
PRELUDE = """\
import builtins, ray
import job_dispatcher as jd

def print(*values, path=__file__ + ".printed"):
    with open(path, "a") as file:
        builtins.print(*values, file=file)
"""


def run_script(source, folder):
    """What a script printed. Its `ray.init()` joins the tests' cluster."""
    script = folder / "script.py"
    script.write_text(PRELUDE + textwrap.dedent(source))
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=50)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return (folder / "script.py.printed").read_text().strip()


def whereabouts():
    import ray

    context = ray.get_runtime_context()
    return context.get_node_id(), context.get_assigned_resources()


def wait_at_gate(folder, number):
    """Notes its start, and runs until the file "open" exists."""
    with Path(folder, f"start-{number}").open("a") as starts:
        starts.write(f"{current_executor()}\n")
    until(Path(folder, "open").exists)
    return number


def memory_of(array):
    """The name of the mapping that holds `array`, and its first item."""
    address = array.__array_interface__["data"][0]
    for line in Path("/proc/self/maps").read_text().splitlines():
        start, end = (int(bound, 16) for bound in line.split()[0].split("-"))
        if start <= address < end:
            return " ".join(line.split()[5:]), array.flat[0]
    raise LookupError("the array is nowhere")


def add_one(array):
    array += 1
    return array


def fetch(holder):
    import ray

    return ray.get(holder["reference"])


def setting(name):
    return os.environ.get(name)


def chatter(ctx, message):
    """A unit sends its input; the controller returns that, once the unit has ended."""
    if ctx.role.name == "CONTROLLER":
        first, _result = ctx.events()
        return first.value
    ctx.send(message)
    return None
