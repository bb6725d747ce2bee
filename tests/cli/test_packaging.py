"""An installation works outside the checkout, wherever it is moved, and plugins build on it."""

import json
import re
import shlex
import shutil
import subprocess

import pytest
from support.host import BUILD, PROGRAM, ROOT, Report, environment
from synthetic.job import write_job
from synthetic.training import Job

pytestmark = pytest.mark.packaging


def call(*words, cwd=None, status=0, **variables):
    env = {k: v for k, v in environment().items() if k != "PKG_CONFIG_PATH"}
    env.update({key: str(value) for key, value in variables.items()})
    done = subprocess.run(list(map(str, words)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def package(kind, folder):
    return call(ROOT / "framework/packaging/package.sh", kind, BUILD, folder).strip()


def assert_does_the_main_job(prefix, folder):
    write_job(folder / "job", Job(ranks=4, steps=8, layers=2, slow_rank=2, slowdown=0.3))
    call(prefix / "bin/msprof-host", "job", "-o", "out", cwd=folder)
    text = (folder / "out/report.json").read_text()
    assert Report(text)["stragglers"][0]["rank"] == 2
    assert text == call(PROGRAM, "job", "--json", cwd=folder)


def start_plugin(program, folder, *arguments, commands=4, **variables):
    """Runs `plugins new`, and then the commands that it prints."""
    printed = call(program, "plugins", "new", *arguments, cwd=folder, **variables)
    for command in printed.splitlines()[1 : 1 + commands]:
        # Optimising would only make the test slow.
        extra = ["--buildtype=plain", "--werror"] if "meson setup" in command else []
        call(*shlex.split(command), *extra, cwd=folder, **variables)


@pytest.fixture
def prefix(tmp_path):
    """An installation that has been moved since."""
    call("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path / "staged")
    (program,) = (tmp_path / "staged").glob("**/bin/msprof-host")
    return program.parents[1].rename(tmp_path / "moved")


def test_moved_installation(prefix, tmp_path):
    assert_does_the_main_job(prefix, tmp_path)
    assert (prefix / "share/man/man1/msprof-host.1").is_file()
    assert (prefix / "share/bash-completion/completions/msprof-host").is_file()
    for path in [*prefix.rglob("*.pc"), *prefix.rglob("*.cmake")]:
        assert str(ROOT) not in path.read_text() and "/usr/local" not in path.read_text()


def test_new_readers_in_both_languages_work_side_by_side(prefix, tmp_path):
    program = prefix / "bin/msprof-host"
    start_plugin(program, tmp_path, "acme")
    start_plugin(program, tmp_path, "my_acme", "--lang", "c", commands=3, PKG_CONFIG_PATH="/none")
    paths = ["--plugin-path", "acme/build", "--plugin-path", "my_acme/build"]
    both = Report(call(program, "acme/sample", "my_acme/sample", "--json", *paths, cwd=tmp_path))
    assert [row["backend"] for row in both["captures"]].count("acme") == 2
    for name in ["acme", "my_acme"]:
        alone = Report((tmp_path / name / "report/report.json").read_text())
        assert alone.total("operators", "count") == 36  # two ranks, three steps, six tasks
    assert both.total("operators", "count") == 72

    # The unit test is not about one language, and it fails where it should.
    test = [tmp_path / "acme/build/acme-test", program, next(prefix.glob("lib*/**/testing"))]
    assert call(*test, tmp_path / "my_acme/build/my_acme.so").count("ok ") == 2
    shutil.copy(tmp_path / "acme/build/acme.so", tmp_path / "renamed.so")
    assert "nothing recognised" in call(*test, tmp_path / "renamed.so", status=1)


def test_new_reader_builds_against_the_build_tree(tmp_path):
    start_plugin(PROGRAM, tmp_path, "acme", "--lang", "c", commands=3)
    assert Report((tmp_path / "acme/report/report.json").read_text())["breakdown"]


def test_analysis_with_clang_and_cmake_under_the_cluster_configuration(prefix, tmp_path):
    examples = prefix / "share/doc/msprof-host/examples"
    build = examples / "tiny-kernels/build"
    call(
        "cmake",
        "-GNinja",
        "-S",
        build.parent,
        "-B",
        build,
        f"-DCMAKE_PREFIX_PATH={prefix}",
        CXX="clang++-19",
    )
    call("cmake", "--build", build)
    call("ctest", "--output-on-failure", "--no-tests=error", cwd=build)
    program = prefix / "bin/msprof-host"
    assert "0 failed" in call(program, "plugins", "check", build / "tiny-kernels.so")

    kernel = {"ph": "X", "cat": "kernel", "name": "add", "pid": 0, "tid": 7, "dur": 7}
    events = [{**kernel, "ts": 10 * n, "args": {"stream": 7, "device": 0}} for n in range(5)]
    (tmp_path / "trace.json").write_text(json.dumps({"traceEvents": events}))
    command = [program, tmp_path / "trace.json", "--json", "--config", examples / "clusters.json"]
    assert Report(call(*command)).rows("findings", rule="tiny_kernels") == []
    finding = Report(call(*command, "--cluster", "gpu-b")).one("findings", rule="tiny_kernels")
    assert finding["evidence"] == "5 of 5 ran for under 10.0 µs"
    listed = call(program, "plugins", "list", *command[3:], "--cluster", "npu-a")
    assert re.search(r"^kineto +off", listed, re.M)


def test_deb(tmp_path):
    deb = package("deb", tmp_path)
    depends = call("dpkg-deb", "--field", deb, "Depends")
    for library in ["libc6", "libstdc++6", "libtbb12", "libsqlite3-0", "libisal2", "libsimdjson"]:
        assert library in depends
    call("dpkg-deb", "--extract", deb, tmp_path / "root")
    assert_does_the_main_job(tmp_path / "root/usr", tmp_path)


def test_tarball_needs_only_glibc(tmp_path):
    call("tar", "-xf", package("tarball", tmp_path / "packages"), cwd=tmp_path)
    (prefix,) = tmp_path.glob("msprof-host-*")
    prefix = prefix.rename(tmp_path / "my tools")
    assert_does_the_main_job(prefix, tmp_path)
    assert re.search(r"glibc 2\.\d+ or later", (prefix / "README").read_text())
    assert (prefix / "share/doc/msprof-host/third-party/libtbb12.txt").is_file()

    # The loader logs every library that it starts, in the workers too.
    program = prefix / "bin/msprof-host"
    call(program, "plugins", "list", LD_DEBUG="libs", LD_DEBUG_OUTPUT=tmp_path / "loader")
    log = "".join(path.read_text() for path in tmp_path.glob("loader.*"))
    started = set(re.findall(r"calling init: (.*)", log))
    assert any(path.endswith("kineto.so") for path in started)
    outside = {path.rpartition("/")[2] for path in started if not path.startswith(str(prefix))}
    assert {name for name in outside if not name.startswith(("ld-", "libc.", "libm."))} == set()

    start_plugin(program, tmp_path, "acme", "--lang", "c", commands=3)
    assert Report((tmp_path / "acme/report/report.json").read_text())["operators"]
