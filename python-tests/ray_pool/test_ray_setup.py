"""What holds without a cluster, and the safeguards that the cluster starts under."""

import os
import socket
import subprocess
import sys

import pytest

import job_dispatcher as jd
import ray_loopback


def test_importing_the_package_does_not_import_ray():
    code = "import sys, job_dispatcher; job_dispatcher.RayPool; sys.exit('ray' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", code]) == 0


def test_without_ray_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(ImportError, match=r"job-dispatcher\[ray\]"):
        jd.RayPool()


def test_no_cluster_starts_outside_the_safeguards(monkeypatch):
    monkeypatch.delenv("RAY_USAGE_STATS_REPORT_URL", raising=False)
    # So that a broken guard could start nothing either.
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(RuntimeError, match="make test-ray"), ray_loopback.cluster():
        pass


@pytest.mark.ray
def test_the_cluster_is_on_loopback(ray_cluster):
    import ray

    assert {node["NodeManagerAddress"] for node in ray.nodes()} == {"127.0.0.1"}
    assert not {"GPU", "TPU"} & ray.cluster_resources().keys()
    if os.environ[ray_loopback.HAS_NAMESPACE] == "True":
        assert [name for _, name in socket.if_nameindex()] == ["lo"]
