"""An installed tree that has been moved works, by the recipes in docs/c.md."""

import os
import re

import pytest
from c_programs import ROOT, blocks, run

DOCS = blocks(ROOT / "docs/c.md")


def block(language, containing=""):
    return next(text for kind, text in DOCS if kind == language and containing in text)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("install")
    built = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug"
    run(ROOT / "dispatcher-ffi/packaging/install.sh", built, directory / "first place")
    return (directory / "first place").rename(directory / "moved")


@pytest.fixture
def project(tmp_path):
    (tmp_path / "app.c").write_text(block("c"))
    (tmp_path / "app.cpp").write_text(block("cpp"))
    return tmp_path


def needs_the_shared_library(program):
    return "libjob_dispatcher.so" in run("readelf", "--dynamic", program)


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_find_package(prefix, project, static):
    target = "::job_dispatcher_static)" if static else "::job_dispatcher)"
    (project / "CMakeLists.txt").write_text(block("cmake").replace("::job_dispatcher)", target))
    run("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=project)
    run("cmake", "--build", "out", cwd=project)
    assert run(project / "out/app")
    assert needs_the_shared_library(project / "out/app") != static


def test_find_package_refuses_another_abi(prefix, project):
    lists = "cmake_minimum_required(VERSION 3.16)\nproject(app NONE)\n"
    (project / "CMakeLists.txt").write_text(lists + "find_package(job_dispatcher 0.0 REQUIRED)\n")
    complaint = run("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=project, expect=1)
    assert "job_dispatcher-config.cmake, version" in complaint


@pytest.mark.parametrize("command", block("sh", "pkg-config").splitlines()[1:])
def test_pkg_config(prefix, project, command):
    search_path = block("sh", "pkg-config").splitlines()[0]
    environment = {**os.environ, "PREFIX": str(prefix)}
    run("sh", "-ec", f"{search_path}\n{command}", cwd=project, env=environment)
    assert run(project / "app") == block("text")
    assert needs_the_shared_library(project / "app") != ("static" in command)


def test_the_shared_library_has_a_soname_and_exports_what_the_header_declares(prefix):
    library = prefix / "lib/libjob_dispatcher.so"
    soname = re.search(
        r"SONAME.*\[(libjob_dispatcher\.so\.[\d.]+)\]", run("readelf", "-d", library)
    )
    assert soname
    assert (prefix / "lib" / soname[1]).samefile(library)

    exported = set(run("nm", "--dynamic", "--defined-only", "--just-symbols", library).split())
    header = (prefix / "include/job_dispatcher.h").read_text()
    declared = set(re.findall(r"^\w[^(\n]*\b(jd_\w+)\(", header, re.MULTILINE))
    assert exported - {"jd_debug_panic"} == declared
