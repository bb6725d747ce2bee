"""`msprof-host slurm` on a real Slurm."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from support import sheets
from support.host import COMMAND, Report, analyse, run
from support.processes import wait_until
from support.slurm import PROGRAMS, Slurm


@pytest.fixture
def slurm():
    if os.geteuid() != 0 or not all(map(shutil.which, PROGRAMS)):
        message = "needs root and Debian's slurm-wlm, munge and iproute2"
        (pytest.fail if os.environ.get("MSPROF_REQUIRE_SLURM") else pytest.skip)(message)
    with tempfile.TemporaryDirectory() as folder, Slurm(Path(folder)) as cluster:
        cluster.start()
        yield cluster


def test_a_killed_task_is_named_and_the_job_resumes(slurm, tmp_path):
    captures = sheets.job(tmp_path / "it's $(a) 作业", 6)
    (captures / "5" / "fault.here").touch()  # the largest capture, so shard 0's
    plugins = sheets.install(tmp_path / "plugins", "sheet", "fault-hang", "fault-none")
    for library in plugins.glob("fault-*"):
        os.truncate(library, 4 << 20)  # padded to one size
    (plugins / "fault-hang.so").rename(plugins / "guest.so")
    healthy = shutil.move(plugins / "fault-none.so", tmp_path / "guest.so")
    out = tmp_path / "out 100%j"
    args = [captures, "--plugin-path", plugins, "--set", "sheet.label=a 'b'; $c"]
    submit = [*COMMAND, "slurm", "--tasks", 3, *args, "-o", out, "--", "--time=5"]

    array = re.search(r"array (\d+)", slurm.run(*submit))[1]
    waiting = ["squeue", "-h", "-r", f"--jobs={array}", "-o%K"]
    wait_until(lambda: slurm.run(*waiting).split() == ["0"], 120)
    slurm.run("scancel", "--signal=KILL", "--full", f"{array}_0")
    slurm.wait()
    partial = Report((out / "report.json").read_text())
    assert not partial.document["complete"] and len(partial["captures"]) >= 4
    assert any("(rank 5)" in row["message"] for row in partial.errors())

    # The same plugin as far as a shard can tell, but one that no longer hangs.
    before = (plugins / "guest.so").stat()
    os.utime(healthy, ns=(before.st_atime_ns, before.st_mtime_ns))
    shutil.move(healthy, plugins / "guest.so")
    array = re.search(r"array (\d+)", slurm.run(*submit))[1]
    slurm.wait()
    assert (out / "report.json").read_text() == analyse(*args).text
    assert "0 captures analysed" in (out / "logs" / f"shard-{array}_1.log").read_text()
    assert not list(out.glob(".msprof-host-staging-*"))


def test_without_sbatch_the_cause_is_named(tmp_path, sheet):
    args = ["slurm", "--tasks", 2, sheets.capture(tmp_path / "in"), *sheet, "-o", tmp_path / "out"]
    assert "cannot run sbatch" in run(*args, env={"PATH": tmp_path}, status=1).stderr
