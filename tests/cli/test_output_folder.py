"""Output is never half-written, and nothing of the user's is lost."""

import json
import resource

import pytest
from support import sheets
from support.host import analyse, run


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def job(tmp_path):
    (sheets.job(tmp_path / "in", 2) / "1" / "fault.here").touch()
    plugins = sheets.install(tmp_path / "plugins", "sheet", "fault-none", "fault-escape")
    return [tmp_path / "in", "--plugin-path", plugins, "--plugins", "sheet,fault-none"]


def test_without_o_nothing_is_written(job, tmp_path):
    before = contents(tmp_path)
    run(*job, cwd=tmp_path, env={"TMPDIR": tmp_path})
    assert contents(tmp_path) == before


def test_an_earlier_runs_files_go_and_the_users_stay(job, tmp_path):
    out = tmp_path / "out"
    run(*job, "-o", out, "--export", "csv,sqlite,notes,trace")
    assert (out / "notes/1/note.txt").exists() and (out / "operators.csv").exists()
    (out / "mine.csv").write_text("mine")
    (out / "notes/mine.txt").write_text("mine")
    run(*job, "-o", out)
    left = {str(path.relative_to(out)) for path in out.rglob("[!.]*")}
    assert left == {"report.json", "report.html", "mine.csv", "notes", "notes/mine.txt"}


def test_a_users_file_in_the_way_stops_the_run(job, tmp_path):
    run(*job, "-o", tmp_path / "out")
    (tmp_path / "out/steps.csv").write_text("mine")
    before = contents(tmp_path / "out")
    done = run(*job, "--ranks", 0, "-o", tmp_path / "out", "--export", "csv", status=1)
    assert "steps.csv is in the way" in done.stderr and contents(tmp_path / "out") == before


def test_a_failed_write_leaves_the_earlier_report_whole(job, tmp_path):
    run(*job, "-o", tmp_path / "out", "--export", "csv")
    before = contents(tmp_path / "out")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    done = run(*job, "--ranks", 0, "-o", tmp_path / "out", preexec_fn=small_disk, status=1)
    assert "cannot write" in done.stderr and contents(tmp_path / "out") == before


def test_an_output_folder_that_cannot_be_made(job, tmp_path):
    (tmp_path / "file").touch()
    assert "output folder" in run(*job, "-o", tmp_path / "file/out", status=1).stderr


def test_a_plugins_file_name_cannot_leave_the_folder(job, tmp_path):
    out = tmp_path / "a/b/out"
    report = analyse(*job[:-1], "sheet,fault-escape", "-o", out, "--export", "notes", status=3)
    assert "no plain file name" in report.one("plugin_runs", status="failed")["message"]
    assert not list(tmp_path.rglob("escaped"))


def test_links_and_a_tampered_index_lead_nowhere(job, tmp_path):
    out, elsewhere = tmp_path / "out", tmp_path / "elsewhere"
    (elsewhere / "1").mkdir(parents=True)
    (elsewhere / "1/note.txt").write_text("mine")
    out.mkdir()
    (out / "notes").symlink_to(elsewhere)
    (out / "report.json").symlink_to(elsewhere / "1/note.txt")
    names = ["notes/1/note.txt", "../elsewhere/1/note.txt", f"{elsewhere}/1/note.txt"]
    (out / ".msprof-host-files").write_text("\n".join(names))
    run(*job, "-o", out, "--export", "notes", status=1)
    run(*job, "-o", out)
    assert (elsewhere / "1/note.txt").read_text() == "mine"


def test_output_inside_the_input_is_not_read_back(job, tmp_path):
    args = [*job[:3], "--disable", "fault-escape", "-o", tmp_path / "in", "--export", "trace,csv"]
    assert analyse(*args).text == analyse(*args).text


def test_a_report_of_a_newer_format_is_refused_by_name(job, tmp_path):
    document = analyse(*job).document | {"format": 2}
    (tmp_path / "report.json").write_text(json.dumps(document))
    message = run("query", tmp_path / "report.json", "operators", status=2).stderr
    assert "report.json" in message and "format 2" in message
