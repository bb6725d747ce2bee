"""diff."""

import json

import pytest
from support.host import Report, run
from support.scene import US, Scene
from synthetic.gpu import write_lines
from synthetic.job import Job, write_job

KERNELS = {"gemm": 300, "norm": 100}


def training(folder, kernels=KERNELS, steps=4, step_us=1000, first_us=None, marked=True):
    """A trace in which each step runs these kernels, given in µs, one after another."""
    scene = Scene()
    start = 0
    for step in range(steps):
        length = first_us if step == 0 and first_us else step_us
        if marked:
            scene.step(step, start, start + length)
        at = start + length - 900
        for number, (name, duration) in enumerate(kernels.items()):
            scene.kernel(at, at + duration, scene.launch(start + 2 * number), name)
            at += duration
        start += length
    folder.mkdir(parents=True)
    scene.write(folder)
    return folder


def stored(path, backend="npu", **tables):
    """A report.json of one capture, from rows given as dictionaries."""
    document = {}
    for name, rows in {"captures": [{"backend": backend}], **tables}.items():
        rows = [{"capture": 0, "rank": 0, **row} for row in rows]
        columns = [
            {"name": key, "type": "text" if isinstance(value, str) else "int"}
            for key, value in rows[0].items()
        ]
        document[name] = {"columns": columns, "rows": [list(row.values()) for row in rows]}
    path.write_text(
        json.dumps({"format": 1, "tool": "msprof-host", "complete": True, "tables": document})
    )
    return path


def operator(total_ns, count):
    return [dict(name="MatMul", side="device", total_ns=total_ns, count=count)]


def diff(*args, **options):
    return Report(run("diff", *args, "--json", **options).stdout)


def changes(report, table="diff_kernels"):
    return [(row["name"], row["status"], row["change_ns"] // US) for row in report[table]]


def test_captures_of_different_lengths_compare_per_step(tmp_path):
    base = training(tmp_path / "a", steps=3, first_us=9000)
    report = diff(base, training(tmp_path / "b", steps=11), "--fail-above", 0)
    judged = report["diff_summary"][0]
    assert (judged["metric"], judged["basis"]) == ("step", "per step")
    assert (judged["base_ns"], judged["change_ns"]) == (1000 * US, 0)
    assert changes(report) == [("gemm", "same", 0), ("norm", "same", 0)]
    assert {(r["base_count"], r["new_count"]) for r in report["diff_operators"]} == {(1, 1)}
    assert [(r["role"], r["path"], r["steps"]) for r in report["diff_inputs"]] == [
        ("base", "a", 3),
        ("new", "b", 11),
    ]


def test_changes_are_ranked_by_effect(tmp_path):
    base = training(tmp_path / "a", {"gemm": 300, "norm": 100, "cast": 20, "add": 5})
    new = training(tmp_path / "b", {"gemm": 340, "norm": 40, "fused": 90, "add": 5}, step_us=1050)
    report = diff(base, new)
    assert changes(report) == [
        ("fused", "added", 90),
        ("norm", "faster", -60),
        ("gemm", "slower", 40),
        ("cast", "removed", -20),
        ("add", "same", 0),
    ]
    assert report.one("diff_kernels", name="norm")["change_share"] == pytest.approx(-0.6)
    parts = {row["metric"]: row["change_ns"] for row in report["diff_summary"]}
    assert (parts["step"], parts["compute"], parts["idle"]) == (50 * US, 50 * US, 0)
    text = run("diff", base, new).stdout
    assert text.startswith("Step time is 5.00% longer: 1.00 ms → 1.05 ms")
    assert "1 slower, 1 faster, 1 added, 1 removed, 1 same" in text


@pytest.mark.parametrize("limit, status", [(0, 4), (0.69, 4), (0.7, 0), (50, 0)])
def test_the_gate_fails_only_above_its_limit(tmp_path, limit, status):
    base, new = training(tmp_path / "a"), training(tmp_path / "b", step_us=1007)
    done = run("diff", base, new, "--fail-above", limit, status=status)
    assert ("above the limit" in done.stderr) == (status == 4)
    run("diff", new, base, "--fail-above", limit)


@pytest.mark.parametrize("base_is_marked", [False, True])
def test_without_steps_on_both_sides_busy_time_is_judged(tmp_path, base_is_marked):
    base = training(tmp_path / "a", marked=base_is_marked)
    new = training(tmp_path / "b", {"gemm": 340, "norm": 100}, marked=False)
    report = diff(base, new, "--fail-above", 9, status=4)
    judged = report["diff_summary"][0]
    assert (judged["metric"], judged["basis"]) == ("device_busy", "per capture")
    assert (judged["base_ns"], judged["new_ns"]) == (1600 * US, 1760 * US)
    assert len(report.rows("diagnostics", severity="warning")) == base_is_marked


def test_stored_totals_alone_can_be_judged(tmp_path):
    for name, total in [("a", 100), ("b", 130)]:
        (tmp_path / name).mkdir()
        lines = ["op_type,type_occurrences,total_time(us)", f"Add,2,{total}"]
        write_lines(tmp_path / name / "gpu_op_type_info_0.csv", lines)
    report = diff(tmp_path / "a", tmp_path / "b", "--fail-above", 20, status=4)
    assert report["diff_summary"][0]["metric"] == "device_operators"


def test_a_gate_with_nothing_to_judge_does_not_pass(tmp_path):
    empty = stored(tmp_path / "empty.json")
    full = training(tmp_path / "a")
    for pair in [(empty, empty), (full, empty), (empty, full)]:
        assert "to judge" in run("diff", *pair, "--fail-above", 5, status=2).stderr
    assert diff(full, empty)["diff_kernels"] == []


@pytest.mark.parametrize(
    "base, new, expected",
    [
        (
            {"Net/Conv-op1": 50, "Net/Relu-op2": 10},
            {"Net/Conv-op12": 70, "Net/Relu-op1": 10},
            [("Net/Conv-op12", "slower", 20), ("Net/Relu-op1", "same", 0)],
        ),
        (
            {"Cast-op1": 50, "Cast-op2": 10, "Add-op3": 5, "Add-op4": 9},
            {"Cast-op2": 50, "Cast-op7": 13, "Add-op3": 5, "Add-op4": 8},
            [("Cast-op*", "slower", 3), ("Add-op4", "faster", -1), ("Add-op3", "same", 0)],
        ),
        (
            {"Cast-op1": 50, "layer2": 7},
            {"Cast-op1": 50, "Cast-op9": 10, "layer3": 6},
            [
                ("Cast-op9", "added", 10),
                ("layer2", "removed", -7),
                ("layer3", "added", 6),
                ("Cast-op1", "same", 0),
            ],
        ),
    ],
    ids=["renumbered", "colliding", "stable"],
)
def test_operators_match_across_renumbering(tmp_path, base, new, expected):
    report = diff(training(tmp_path / "a", base), training(tmp_path / "b", new))
    assert changes(report, "diff_operators") == changes(report) == expected


def test_operators_are_divided_by_the_steps_that_they_cover(tmp_path):
    """Tasks were recorded for two and a half of a hundred steps."""
    steps = [dict(step=n, start_ns=100 * n, total_ns=100) for n in range(100)]
    columns = "step", "start_ns", "total_ns", "compute_ns"
    rows = [(0, 0, 100, 60), (1, 100, 100, 60), (2, 200, 35, 30), (None, 0, 235, 150)]
    breakdown = [dict(zip(columns, row)) for row in rows]
    base = stored(tmp_path / "a", steps=steps, breakdown=breakdown, operators=operator(150, 5))
    new = stored(tmp_path / "b", steps=steps, operators=operator(600, 10))
    report = diff(base, new)
    row = report.one("diff_operators")
    assert (row["base_ns"], row["base_count"], row["new_ns"]) == (60, 2, 60)
    assert report.one("diff_summary", metric="compute")["base_ns"] == 60


def test_jobs_of_different_sizes_compare_per_rank(tmp_path):
    write_job(tmp_path / "a", Job(ranks=2, steps=3, layers=1, noise=0))
    write_job(tmp_path / "b", Job(ranks=4, steps=2, layers=1, noise=0))
    row = diff(tmp_path / "a", tmp_path / "b").one("diff_operators", name="aten::addmm")
    assert (row["status"], row["base_count"], row["new_count"]) == ("same", 2, 2)
    assert row["new_ns"] == pytest.approx((820 + 1380) * US, rel=0.01)


def test_across_back_ends_only_steps_and_breakdown_are_compared(tmp_path):
    steps = [dict(step=1, total_ns=1200 * US)]
    new = stored(tmp_path / "b.json", steps=steps, operators=operator(5, 1))
    report = diff(training(tmp_path / "a"), new)
    assert report["diff_summary"][0]["change_share"] == pytest.approx(0.2)
    assert report["diff_operators"] == []
    assert "back ends differ" in report.one("diagnostics")["message"]


def test_several_runs_on_one_side_are_averaged_with_a_warning(tmp_path):
    training(tmp_path / "a/first")
    training(tmp_path / "a/second")
    report = diff(tmp_path / "a", training(tmp_path / "b"))
    assert changes(report) == [("gemm", "same", 0), ("norm", "same", 0)]
    assert "base holds 2 runs" in report.one("diagnostics")["message"]


def test_damage_gives_3_unless_the_gate_fails(tmp_path):
    base, new = training(tmp_path / "a"), training(tmp_path / "b", step_us=1100)
    trace = new / "scene.pt.trace.json"
    trace.write_text(trace.read_text()[:-40])
    report = diff(base, new, "--fail-above", 20, status=3)
    assert not report.document["complete"]
    assert [row["complete"] for row in report["diff_inputs"]] == [1, 0]
    assert report.errors()[0]["message"].startswith("in new: ")
    run("diff", base, new, "--fail-above", 5, status=4)


def test_reports_compare_as_their_input_does(tmp_path):
    base, new = training(tmp_path / "a"), training(tmp_path / "b", {"gemm": 350})
    run(base, "-o", tmp_path / "x/out")
    run(new, "-o", tmp_path / "y/out")
    run("diff", tmp_path / "x/out/report.json", tmp_path / "y/out", "-o", tmp_path / "diff")
    written = Report((tmp_path / "diff/report.json").read_text())
    assert written["diff_kernels"] == diff(base, new)["diff_kernels"] != []
    assert str(tmp_path) not in written.text
    names = [row["path"] for row in diff(tmp_path / "x/out", tmp_path / "y/out")["diff_inputs"]]
    assert names == ["x/out", "y/out"]
    assert "no capture" in run("diff", tmp_path / "diff", new, status=2).stderr


@pytest.mark.parametrize("source", ["out", "out/report.json", "link", "a/../out/"])
def test_the_output_never_replaces_an_input(tmp_path, source):
    new = training(tmp_path / "a")
    run(new, "-o", tmp_path / "out")
    (tmp_path / "link").symlink_to("out")
    before = (tmp_path / "out/report.json").read_text()
    done = run("diff", new, tmp_path / source, "-o", tmp_path / "out", status=2)
    assert "being compared" in done.stderr
    assert (tmp_path / "out/report.json").read_text() == before
    run("diff", new, tmp_path / source, "-o", tmp_path / "out/diff")
