"""Runs the manual's commands that start a cluster, with the safeguards added.

Ray refuses the command that joins one while it is kept on loopback, so that one is not run.
"""

import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from ray_jobs import run_script, until

import ray_loopback

PAGE = Path(__file__).parents[2] / "docs/ray.md"
RAY = Path(sys.executable).with_name("ray")


@pytest.mark.ray
def test_a_head_node_starts_and_runs_a_pool(tmp_path, monkeypatch):
    ray_loopback.check()
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = str(spare.getsockname()[1])
    # Apart from the other tests' cluster.
    monkeypatch.delenv("RAY_AUTH_MODE", raising=False)
    monkeypatch.setenv("RAY_TMPDIR", str(Path.home() / "manual"))
    monkeypatch.setenv("RAY_ADDRESS", f"127.0.0.1:{port}")
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    page = PAGE.read_text(encoding="utf-8").replace("6379", port)
    make_token, start, _ = map(str.split, re.findall(r"^ray (.*)", page, re.MULTILINE))
    node = ray_loopback.node(num_cpus=1, object_store_memory=100_000_000)
    node["resources"] = json.dumps(node["resources"])
    start += [f"--{name.replace('_', '-')}={value}" for name, value in node.items()]

    subprocess.run([RAY, *make_token], check=True, capture_output=True)
    log = tmp_path / "head.log"
    with log.open("w") as output:
        # With `--block`, the node's processes end with the command.
        head = subprocess.Popen([RAY, *start, "--block"], stdout=output, stderr=output)
    try:
        until(lambda: "block forever" in log.read_text() or head.poll() is not None)
        assert head.poll() is None, log.read_text()
        assert (
            run_script("ray.init(); print(jd.RayPool().submit(abs, -1).result())", tmp_path) == "1"
        )
    finally:
        head.terminate()
        head.wait()
