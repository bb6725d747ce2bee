"""The summary and the progress bar."""

import os
import pty
import re
import subprocess

import pytest
from support import sheets
from support.host import COMMAND, environment, run
from support.scene import Scene
from synthetic.gpu import write_lines
from synthetic.job import Job, write_job
from synthetic.minddata import write_pipeline

ELEMENTWISE = (
    "void at::native::(anonymous namespace)::elementwise_kernel<4, at::native::AddFunctor<float> >"
    "(int, at::native::AddFunctor<float>, at::detail::Array<char*, 3>)"
)


def summary(*args, **options):
    """With every run of spaces and line ends as one space."""
    return " ".join(run(*args, **options).stdout.split())


def on_terminal(*args, **env):
    """What a terminal is sent, on both standard output and standard error."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*COMMAND, *map(str, args)],
        stdout=theirs,
        stderr=theirs,
        env=environment(**{"TERM": "xterm", "NO_COLOR": "", **env}),
    )
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while True:
            shown += terminal.read(1 << 16)
    process.wait()
    return shown.decode()


def one_kernel(folder, name="gemm", length=600):
    scene = Scene()
    scene.kernel(0, length, name=name)
    folder.mkdir(exist_ok=True)
    return scene.write(folder)


def test_time_divides_into_shares_with_bars(tmp_path):
    scene = Scene()
    scene.kernel(0, 500)
    scene.collective(400, 750)
    scene.copy(900, 1000)
    text = summary(scene.write(tmp_path), env={"COLUMNS": 96})
    assert (
        "Device time 1.00 ms 500.0 µs 50.0% ██████ compute 250.0 µs 25.0% ███ exposed communication"
        " 100.0 µs 10.0% █▎ exposed copies 150.0 µs 15.0% █▊ idle"
    ) in text


@pytest.mark.parametrize(
    "lengths, line",
    [
        ([9000, 2000, 3001], "Step 2.5005 ms on average over 3 steps, leaving out the first"),
        ([9000], "Step 9.0000 ms in 1 step "),
    ],
)
def test_the_first_step_is_left_out_unless_it_is_the_only_one(tmp_path, lengths, line):
    scene = Scene()
    for number, length in enumerate(lengths):
        scene.step(number, sum(lengths[:number]), sum(lengths[:number]) + length)
    scene.kernel(1, 2)
    assert line in summary(scene.write(tmp_path))


def test_a_job_leads_with_its_findings_and_fits_a_screen(tmp_path):
    write_job(tmp_path, Job(ranks=16, steps=4, layers=2, slow_rank=11, slowdown=0.3))
    text = run(tmp_path).stdout
    lines = text.splitlines()
    assert "ranks 0-15, synthetic data" in lines[0] and lines[2].startswith("Findings")
    assert text.index("Rank 11 holds the job back") < text.index("Device time")
    assert text.count("Exposed communication takes") == 1
    assert "waited longest for rank 11" in text and "measured peak" in text
    assert len(lines) <= 50 and max(map(len, lines)) <= 100


@pytest.mark.parametrize("plugins", ["*", "kineto"])
def test_two_runs_are_never_added_up(tmp_path, plugins):
    one_kernel(tmp_path / "monday", length=600)
    one_kernel(tmp_path / "tuesday", length=700)
    text = summary(tmp_path, "--plugins", plugins)
    assert re.search("2 runs.* monday.* take 600.0 µs.* tuesday.* take 700.0 µs", text)
    assert "1.30 ms" not in text and "650.0" not in text


def test_many_runs_get_a_line_each(tmp_path):
    for day in range(23):
        one_kernel(tmp_path / f"day{day:02}")
    text = run(tmp_path).stdout
    assert len(re.findall(r"^  day\d\d/scene.* 100.0%", text, re.M)) == 20 and "and 3 more" in text


@pytest.mark.parametrize(
    "name, columns, shown",
    [
        (ELEMENTWISE, 250, ELEMENTWISE),
        (ELEMENTWISE, 150, ELEMENTWISE[5 : ELEMENTWISE.index("(int")]),
        (ELEMENTWISE, 90, " elementwise_kernel<4, AddFunctor<float> >\n"),
        (ELEMENTWISE, 60, " elementwise_kernel<4, …\n"),
        ("Default/" + "layer/" * 30 + "Conv2D-op7", 60, " …layer/layer/Conv2D-op7\n"),
        ("卷积" * 50, 60, " 卷积卷积卷积卷…卷积卷积\n"),
    ],
)
def test_long_names_keep_what_tells_them_apart(tmp_path, name, columns, shown):
    text = run(one_kernel(tmp_path, name), env={"COLUMNS": columns}).stdout
    assert shown in text
    assert max(len(re.sub("[卷积]", "xx", line)) for line in text.splitlines()) <= columns


def test_colour_needs_a_terminal_and_honours_no_color(tmp_path):
    source = one_kernel(tmp_path)
    assert "\x1b[1mDevice time\x1b[0m" in on_terminal(source)
    for text in (
        run(source).stdout,
        on_terminal(source, NO_COLOR=1),
        on_terminal(source, TERM="dumb"),
    ):
        assert "Device time" in text and not re.search(r"\x1b\[\d+m", text)


def test_progress_shows_on_a_terminal_only_and_is_wiped(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/fault.here").write_text("something to read")
    plugins = sheets.install(tmp_path / "plugins", "fault-hang")
    args = tmp_path / "in", "--plugin-path", plugins, "--plugins", "fault-hang", "--timeout", 1.5
    assert re.search(r"% of .*B/s.*\r\x1b\[K\r.*timed out", on_terminal(*args), re.S)
    assert "\x1b" not in run(*args, status=3).stderr


def test_names_never_drive_the_terminal(tmp_path):
    one_kernel(tmp_path / "a\x1b[31m", "k\x1b]0;title\x07\x9b2J\r\nx")
    one_kernel(tmp_path / "b")
    for args in [
        [tmp_path, "-o", tmp_path / "out\x1b[2J"],
        ["diff", tmp_path / "a\x1b[31m", tmp_path / "b"],
        ["query", tmp_path, "kernels"],
    ]:
        text = run(*args).stdout
        assert r"k\x1b]0;title\x07\u009b2J\x0d\x0ax" in text
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)


def test_damage_is_shown_with_its_file(tmp_path):
    lines = ["op_type,type_occurrences,total_time(us)", "Add,2,5", "Mul,x,y", "Sub,x,y"]
    write_lines(tmp_path / "gpu_op_type_info_0.csv", lines)
    text = summary(tmp_path, status=3)
    assert re.search(r"INCOMPLETE.* Add .*Damaged .*count 2, gpu_op_type_info_0.csv", text)


def test_tables_that_have_no_section_are_previewed(tmp_path):
    write_pipeline(tmp_path, [("BatchOp", [8, 8]), ("GeneratorOp", [16, 16])])
    assert re.search("input_stages 2 rows, each a stage.* BatchOp .* 50.0%", summary(tmp_path))


def test_it_says_where_the_files_are(tmp_path):
    text = summary(one_kernel(tmp_path), "-o", tmp_path / "out", "--export", "sqlite,trace")
    assert text.endswith(
        f"Wrote {tmp_path}/out/report.html and beside it report.json, report.db, trace.json.gz"
    )
