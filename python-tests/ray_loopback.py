"""Keeps Ray on loopback. Every test, example and benchmark that starts Ray does so through this.

Left alone, Ray asks cloud metadata addresses, looks up its outward address and posts a usage
report, even with usage statistics and the dashboard off. The settings here were checked against
the source of Ray 2.61: check them again before the pin in pyproject.toml moves.

    python python-tests/ray_loopback.py -m pytest -m ray
"""

import contextlib
import ctypes
import fcntl
import os
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKED_VERSION = "2.61."
ENVIRONMENT = {
    # Makes `get_node_ip_address` answer 127.0.0.1, without finding a route to the outside.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # A cluster that `ray.init` did not start, as here, posts that its statistics are off.
    "RAY_USAGE_STATS_REPORT_URL": "disabled://",
    # Or a stray call would start a cluster that lacks the settings of `NODE`.
    "RAY_ENABLE_AUTO_CONNECT": "0",
}
# The head asks the metadata addresses of three clouds unless this file is in its home.
BOOTSTRAP_FILE = "ray_bootstrap_config.yaml"
NODE = {
    "node_ip_address": "127.0.0.1",
    "include_dashboard": False,
    "num_gpus": 0,
    # A node that finds a TPU asks a metadata address about it.
    "resources": {"TPU": 0},
}
HAS_NAMESPACE = "LOOPBACK_HAS_NAMESPACE"

_CLONE_NEWNET, _SIOCSIFFLAGS, _IFF_UP = 0x40000000, 0x8914, 1


def is_confined():
    """Whether this process was started by `run_confined`."""
    is_set = all(os.environ.get(name) == value for name, value in ENVIRONMENT.items())
    return is_set and HAS_NAMESPACE in os.environ and (Path.home() / BOOTSTRAP_FILE).is_file()


def run_confined(arguments):
    """Runs Python with `arguments` under the safeguards, and exits with its code."""
    has_namespace = _leave_network()
    if not has_namespace:
        print("No right to make a network namespace: only settings confine Ray.", file=sys.stderr)
    # Under /tmp, since Ray's sockets go here and their paths must be short.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        Path(home, BOOTSTRAP_FILE).write_text("max_workers: 0\n")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("RAY_")}
        env = {**inherited, **ENVIRONMENT, "HOME": home, "RAY_TMPDIR": home}
        env[HAS_NAMESPACE] = str(has_namespace)
        sys.exit(subprocess.call([sys.executable, *arguments], env=env))


def _leave_network():
    """Does what `unshare -n` and `ip link set lo up` do, if this user may."""
    if sys.platform != "linux" or ctypes.CDLL(None).unshare(_CLONE_NEWNET) != 0:
        return False
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    return True


def node(*, resources=None, **settings):
    """The keywords for `Cluster.add_node`."""
    return {**settings, **NODE, "resources": {**(resources or {}), **NODE["resources"]}}


def check():
    """Refuses to go on unless Ray may be started."""
    if not is_confined():
        raise RuntimeError("Ray starts only under ray_loopback.py: use `make test-ray`")
    import ray

    if not ray.__version__.startswith(CHECKED_VERSION):
        raise RuntimeError(f"check ray_loopback.py against the source of Ray {ray.__version__}")


@contextlib.contextmanager
def cluster(**head):
    """A cluster of one node, which this process and its children's `ray.init()` connect to."""
    check()
    import ray
    from ray.cluster_utils import Cluster

    started = Cluster(initialize_head=True, head_node_args=node(**head))
    try:
        os.environ["RAY_ADDRESS"] = started.address
        ray.init(logging_level="warning")
        yield started
    finally:
        ray.shutdown()
        started.shutdown()
        del os.environ["RAY_ADDRESS"]


if __name__ == "__main__":
    run_confined(sys.argv[1:])
