"""No plugin can take the host down, change another's result, or be blamed for another's fault."""

import signal
import subprocess

import pytest
from support import sheets
from support.host import COMMAND, analyse, environment, run
from support.processes import processes_mentioning, wait_until

INNOCENT = "sheet,breakdown"
FAULTS = {
    "exception": "gave up",
    "segfault": "signal 11",
    "stack-overflow": "signal 11",
    "abort": "signal 6",
    "exit": "without a result",
    "sigkill": "signal 9",
    "hang": "timed out",
    "thread-crash": "signal 11",
    "load-crash": "signal 11",
    "load-hang": "timed out",
    "discover-crash": "signal 11",
    "discover-hang": "timed out",
    "missing-symbol": "a_function_that_nobody_defines",
    "no-entry": "msprof_plugin_entry",
    "print": "standard output",
    "consume-crash": "signal 11",
    "undeclared-table": "does not declare",
    "undeclared-column": "not declared",
    "wrong-type": "another type",
    "null-pointer": "null pointer",
}


@pytest.fixture
def captures(tmp_path):
    sheets.job(tmp_path / "in", 2)
    (tmp_path / "in" / "1" / "fault.here").touch()
    return tmp_path / "in"


def check_contained(captures, plugins, name, cause, *args):
    sheets.install(plugins, "sheet", "dependant", "second-hand")
    healthy = analyse(captures, "--plugin-path", plugins, "--plugins", INNOCENT)
    chosen = f"{INNOCENT},{name},dependant,second-hand"
    report = analyse(captures, "--plugin-path", plugins, "--plugins", chosen, *args, status=3)
    failure = report.one("plugin_runs", status="failed")
    assert failure["plugin"] == name and cause in failure["message"]
    skipped = {row["plugin"] for row in report.rows("plugin_runs", status="skipped")}
    assert skipped == {"dependant", "second-hand"}
    assert report.document["complete"] is False
    assert str(plugins) not in report.text
    tables, expected = report.document["tables"], healthy.document["tables"]
    del tables["plugin_runs"], expected["plugin_runs"]
    assert tables == expected and len(healthy["operators"]) == 2


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_costs_only_that_plugin_and_its_dependants(captures, tmp_path, fault):
    plugins = sheets.install(tmp_path / "plugins", f"fault-{fault}")
    limit = ["--timeout", 2] if "hang" in fault else []
    check_contained(captures, plugins, f"fault-{fault}", FAULTS[fault], *limit)


@pytest.mark.parametrize("kept", [0, 40, 3000, 9000])
def test_a_cut_off_library(captures, tmp_path, kept):
    library = sheets.install(tmp_path / "plugins", "fault-none") / "fault-none.so"
    data = library.read_bytes()
    library.write_bytes(data[:kept])
    check_contained(captures, library.parent, "fault-none", "")


def test_a_file_that_is_no_plugin(captures, tmp_path):
    plugins = sheets.install(tmp_path / "plugins")
    (plugins / "notes.so").write_text("These are my notes, and they are long enough. " * 9)
    check_contained(captures, plugins, "notes", "cannot be loaded")


def test_the_same_plugins_work_when_nothing_goes_wrong(captures, tmp_path):
    names = ["sheet", "fault-none", "dependant", "second-hand"]
    args = [captures, "--plugin-path", sheets.install(tmp_path / "p", *names)]
    args += ["--plugins", ",".join(names) + ",breakdown"]
    report = analyse(*args)
    assert report["faults"] == [{"capture": 1, "rank": 1, "number": 7}]
    assert report["more_echoes"] == [{"capture": 1, "rank": 1, "number": 1}]
    assert analyse(*args, "--isolate").text == analyse(*args, "--in-process").text == report.text


@pytest.mark.parametrize("fault, cause", [("bad-text", "never interned"), ("bad-kind", "must be")])
def test_bad_spans_stop_the_analyses_of_that_capture_only(captures, tmp_path, fault, cause):
    plugins = sheets.install(tmp_path / "plugins", "sheet", f"fault-{fault}")
    args = [captures, "--plugin-path", plugins, "--plugins", f"{INNOCENT},fault-*"]
    report = analyse(*args, status=3)
    assert cause in report.one("plugin_runs", status="failed")["message"]
    assert report.one("plugin_runs", plugin="breakdown", rank=1)["status"] == "skipped"
    assert {row["rank"] for row in report["breakdown"]} == {0}
    assert analyse(*args, "--isolate", status=3).text == report.text


def test_a_crash_across_captures_keeps_every_capture(captures, tmp_path):
    plugins = sheets.install(tmp_path / "plugins", "sheet", "fault-job-crash")
    report = analyse(captures, "--plugin-path", plugins, "--plugins", "sheet,fault-*", status=3)
    assert report.one("plugin_runs", status="failed", capture=None)["plugin"] == "fault-job-crash"
    assert report.total("operators", "total_ns") == 30_000


def test_a_cpp_exception_on_a_pool_thread_is_the_reason_given(captures, sheet):
    report = analyse(captures, *sheet, "--set", "sheet.throws=true", status=3)
    assert {row["message"] for row in report["plugin_runs"]} == {"thrown on purpose"}


def test_printing_in_process_stays_out_of_the_result(captures, tmp_path):
    plugins = sheets.install(tmp_path / "plugins", "fault-print")
    report = analyse(captures, "--plugin-path", plugins, "--plugins", "fault-print", "--in-process")
    assert len(report["faults"]) == 1


def test_a_plugin_that_is_off_is_never_opened(captures, tmp_path, sheet):
    sheets.install(tmp_path / "plugins", "fault-load-crash")
    assert analyse(captures, *sheet, "--in-process").document["complete"]
    assert "not chosen by --plugins" in run("plugins", "list", *sheet).stdout


def test_a_cycle_is_explained(captures, tmp_path):
    names = ["sheet", "dependant", "second-hand", "circular"]
    plugins = sheets.install(tmp_path / "plugins", *names)
    report = analyse(captures, "--plugin-path", plugins, "--plugins", ",".join(names), status=3)
    failed = report.rows("plugin_runs", status="failed")
    assert {row["plugin"] for row in failed} == set(names[1:])
    assert "cycle" in failed[0]["message"]
    assert "dependant needs 'faults' from circular" in failed[0]["message"]
    assert report.total("operators", "total_ns") == 30_000


def test_a_need_that_nothing_provides_is_explained(captures, tmp_path):
    args = [captures, "--plugin-path", sheets.install(tmp_path / "p", "sheet", "dependant")]
    assert "needs the table 'faults'" in run(*args, "--plugins", "sheet,dependant", status=2).stderr
    skipped = analyse(*args).one("plugin_runs", plugin="dependant")
    assert skipped["status"] == "skipped" and "'faults'" in skipped["message"]


@pytest.mark.parametrize("name, version", [("newer-minor", "1.99"), ("other-major", "2.1")])
def test_another_abi_is_refused_with_both_versions(captures, tmp_path, name, version):
    plugins = sheets.install(tmp_path / "plugins", "sheet", name)
    report = analyse(captures, "--plugin-path", plugins, "--plugins", f"sheet,{name}", status=3)
    message = report.one("plugin_runs", plugin=name)["message"]
    assert f"ABI {version}" in message and "ABI 1.1" in message


def test_a_plugin_built_against_the_first_header_works(tmp_path):
    text = "name,kind,start,duration\nadd,compute,1,2.5\nadd,compute,5,1\n"
    (tmp_path / "first.csv").write_text(text)
    args = ["--plugin-path", sheets.install(tmp_path / "p", "first-abi"), "--plugins", "first-abi"]
    report = analyse(tmp_path / "first.csv", *args, "-o", tmp_path / "out", "--export", "old")
    assert report.one("captures", rank=5, device=4, backend="old", id="a")["origin_ns"] == "1000"
    assert report.one("operators", name="add", count=2)["total_ns"] == 3500
    counters = {row["name"]: row["value"] for row in report["counters"]}
    assert counters == dict(bytes=len(text), lines=3, indices=45, wanted=1, steps=0, json=1)
    assert report.one("diagnostics", message="hello", position=2, count=2)["file"] == "first.csv"
    assert (tmp_path / "out/old/0/format.txt").read_text() == "old"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_killed_host_leaves_nothing_behind(captures, tmp_path, ending):
    plugins = sheets.install(tmp_path / "plugins", "fault-hang")
    scratch, out = tmp_path / "scratch", tmp_path / "out"
    scratch.mkdir()
    args = [captures, "--plugin-path", plugins, "--plugins", "fault-hang", "-o", out]
    host = subprocess.Popen(
        [*COMMAND, *map(str, args)],
        env=environment(TMPDIR=scratch),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        wait_until(lambda: out.exists() and len(processes_mentioning(plugins)) >= 2)
        host.send_signal(ending)
        assert host.wait(60) == -ending
    finally:
        host.kill()
    wait_until(lambda: not processes_mentioning(tmp_path))
    wait_until(lambda: not any(out.iterdir()))  # the janitor has no name while it starts `rm`
    assert not any(scratch.iterdir())
