"""The plugin `stragglers`, on synthetic jobs whose slow rank, waits and clocks are known."""

import json
import shutil
from dataclasses import replace

import pytest
from support.host import analyse, sql
from synthetic.job import answer_for, write_job, write_trace
from synthetic.job_exports import phases_of, write_cann, write_step_trace
from synthetic.training import CAUSES, Job, simulate

SMALL = Job(ranks=4, steps=5, layers=2)
MS = 1_000_000


def named(report):
    """The stragglers, as (rank, cause)."""
    found = []
    for finding in report.rows("findings", rule="straggler"):
        cause = report.one("stragglers", capture=finding["capture"])["cause"]
        assert f"Rank {finding['rank']} " in finding["summary"] and cause in finding["summary"]
        found.append((finding["rank"], cause))
    return sorted(found)


def imbalances(report):
    return [finding["summary"] for finding in report.rows("findings", rule="stage-imbalance")]


def notes(report):
    return [row["message"] for row in report.rows("diagnostics", plugin="stragglers")]


def write(folder, ranks, **options):
    for rank in ranks:
        write_trace(folder, rank, **options)
    return folder


def delay(rank, ns):
    """Moves everything on this rank's clock."""
    rank.clock_ahead_ns += ns
    rank.calls = [c._replace(start=c.start + ns, end=c.end + ns) for c in rank.calls]
    times = "start", "end", "called", "returned"
    rank.tasks = [t._replace(**{key: getattr(t, key) + ns for key in times}) for t in rank.tasks]
    return rank


def crop(rank, first, last):
    """Keeps only some tasks, as if the profiler had started later or stopped earlier."""
    rank.tasks = rank.tasks[first:last]
    start, end = rank.tasks[0].called, rank.tasks[-1].end
    rank.calls = [call for call in rank.calls if call.end > start and call.start < end]


def assert_clocks(report, ranks):
    expected = {rank.rank: ranks[0].clock_ahead_ns - rank.clock_ahead_ns for rank in ranks}
    assert {row["rank"]: row["offset_ns"] for row in report["clock_offsets"]} == expected


def assert_waits(report, ranks):
    answer = answer_for(ranks)
    for number in range(len(ranks)):
        wait, transfer, count = (
            report.total("collective_waits", column, rank=number)
            for column in ("wait_ns", "transfer_ns", "count")
        )
        assert (wait, count) == (answer["wait_ns"][number], answer["collectives"][number])
        assert wait + transfer == answer["communication_ns"][number]
    caused = [row["caused_wait_ns"] + row["caused_stage_wait_ns"] for row in report["stragglers"]]
    assert sum(caused) == sum(answer["wait_ns"])


@pytest.mark.parametrize("cause", CAUSES)
@pytest.mark.parametrize("ranks, overlap", [(2, True), (4, False), (16, True)])
def test_a_rank_slowed_by_five_percent_is_named_with_its_cause(tmp_path, cause, ranks, overlap):
    write_job(tmp_path, replace(SMALL, ranks=ranks, overlap=overlap, slow_rank=1, cause=cause))
    report = analyse(tmp_path)
    assert named(report) == [(1, cause)]
    assert report["stragglers"][0]["rank"] == 1
    assert imbalances(report) == []


@pytest.mark.parametrize(
    "changes",
    [
        dict(ranks=2),
        dict(steps=1),
        dict(ranks=32, steps=2),
        dict(noise=0),
        dict(noise=0.1, steps=12),
        dict(ranks=32, spread=0.03),
        dict(ranks=8, stages=2),
    ],
    ids=str,
)
def test_a_healthy_job_has_no_finding(tmp_path, changes):
    write_job(tmp_path, replace(SMALL, **changes))
    report = analyse(tmp_path)
    assert named(report) == imbalances(report) == notes(report) == []


def test_the_recoverable_time_is_what_the_job_gains_without_its_straggler(tmp_path):
    slowed = simulate(replace(SMALL, noise=0, layers=6, slow_rank=2, cause="input", slowdown=0.2))
    healthy = simulate(replace(SMALL, noise=0, layers=6))
    gain = slowed[0].tasks[-1].end - healthy[0].tasks[-1].end
    finding = analyse(write(tmp_path, slowed)).one("findings", rule="straggler")
    assert finding["recoverable_ns"] == pytest.approx(gain, rel=0.01)


def test_half_of_the_ranks_can_be_slow_together(tmp_path):
    for number in range(8):
        phases = (MS, 22 * MS, MS) if number < 4 else (MS, 20 * MS, 3 * MS)
        write_step_trace(tmp_path, number, [phases] * 5)
    assert named(analyse(tmp_path)) == [(number, "compute") for number in range(4)]


def test_a_single_stall_makes_no_straggler(tmp_path):
    usual = [(MS, 20 * MS, MS)] * 3
    for number in range(4):
        stalled = (MS, 120 * MS, MS) if number == 2 else (MS, 20 * MS, 101 * MS)
        write_step_trace(tmp_path, number, [*usual, stalled, *usual])
    report = analyse(tmp_path)
    assert named(report) == []
    assert report.one("stragglers", rank=2)["caused_wait_ns"] == 3 * 100 * MS


def test_the_threshold_is_an_option(tmp_path):
    write_job(tmp_path, replace(SMALL, slow_rank=1))
    assert named(analyse(tmp_path, "--set", "stragglers.min_slowdown=0.1")) == []


@pytest.mark.parametrize("describes_groups", [True, False])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_clocks_and_waits_are_exact(tmp_path, describes_groups, noise):
    ranks = simulate(replace(SMALL, noise=noise, slow_rank=3))
    report = analyse(write(tmp_path, ranks, describes_groups=describes_groups))
    assert_clocks(report, ranks)
    assert_waits(report, ranks)
    assert named(report) == [(3, "compute")]


def test_each_collective_is_split_into_transfer_and_waiting(tmp_path):
    ranks = simulate(replace(SMALL, steps=2))
    expected = []
    for tasks in zip(*([task for task in rank.tasks if task.group] for rank in ranks)):
        transfer = tasks[0].end - tasks[0].start - tasks[0].waited
        expected.append((4, transfer, sum(task.waited for task in tasks)))
    rows = sql(
        write(tmp_path, ranks), "select ranks, transfer_ns, wait_ns from matched_collectives"
    )
    assert sorted(tuple(row.values()) for row in rows) == sorted(expected)


@pytest.mark.parametrize("describes_groups", [True, False])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_traces_may_start_stop_and_lose_events_anywhere(tmp_path, describes_groups, noise):
    ranks = simulate(replace(SMALL, steps=8, noise=noise, slow_rank=2, slowdown=0.1))
    per_step = len(ranks[0].tasks) // 8
    crop(ranks[0], per_step, None)
    crop(ranks[1], 0, -per_step)
    crop(ranks[2], per_step // 2 + 7, -5)
    ranks[3].tasks.remove([task for task in ranks[3].tasks if task.group][10])
    crop(ranks[3], 0, -3 * per_step)
    report = analyse(write(tmp_path, ranks, describes_groups=describes_groups))
    assert_clocks(report, ranks)
    assert named(report) == [(2, "compute")]


def test_a_clock_may_be_wrong_by_many_steps(tmp_path):
    ranks = simulate(replace(SMALL, slow_rank=0))
    delay(ranks[2], 700 * MS)
    report = analyse(write(tmp_path, ranks))
    assert_clocks(report, ranks)
    assert named(report) == [(0, "compute")]


@pytest.mark.parametrize("cause", [*CAUSES, None])
def test_traces_without_steps_are_compared_between_collectives(tmp_path, cause):
    job = replace(SMALL, steps=8, slow_rank=2, cause=cause) if cause else SMALL
    ranks = simulate(job)
    for rank in ranks:
        rank.calls = [call for call in rank.calls if call.kind != "step"]
    assert named(analyse(write(tmp_path, ranks))) == ([(2, cause)] if cause else [])


@pytest.mark.parametrize("cause", ["compute", "host", None])
def test_cann_exports(tmp_path, cause):
    ranks = simulate(replace(SMALL, slow_rank=2, cause=cause) if cause else SMALL)
    for rank in ranks:
        write_cann(tmp_path, rank)
    report = analyse(tmp_path)
    assert named(report) == ([(2, cause)] if cause else [])
    assert_clocks(report, ranks)
    assert_waits(report, ranks)


@pytest.mark.parametrize("cause", ["compute", "input", None])
def test_step_summaries_alone(tmp_path, cause):
    for rank in simulate(replace(SMALL, slow_rank=2, cause=cause) if cause else SMALL):
        write_step_trace(tmp_path / f"rank{rank.rank}" / "profiler", rank.rank, phases_of(rank))
    assert named(analyse(tmp_path)) == ([(2, cause)] if cause else [])


@pytest.mark.parametrize("steps", [1, 2, 5])
def test_the_longer_of_two_step_intervals_is_named(tmp_path, steps):
    write_step_trace(tmp_path, 0, [(1 * MS, 80 * MS, MS)] * steps)
    write_step_trace(tmp_path, 1, [(3 * MS, 80 * MS, MS)] * steps)
    report = analyse(tmp_path)
    assert named(report) == [(1, "input")]
    assert "50.0% above the mean" in report.one("findings", rule="straggler")["evidence"]


@pytest.mark.parametrize("steps", [1, 5])
def test_the_rank_that_computes_is_named_and_not_the_one_that_waits(tmp_path, steps):
    for number, row in enumerate(["10,10\n", "20,0\n"]):
        rows = row * (steps + (steps > 1))  # the last of several holds the means
        name = f"gpu_cluster_analyse_model-parallel_1_2_{number}.csv"
        (tmp_path / name).write_text("computation_time,communication_alone_time\n" + rows)
    report = analyse(tmp_path)
    assert named(report) == [(1, "compute")]
    assert report.one("stragglers")["caused_wait_ns"] == steps * 10 * MS


def forget_roles(rank):
    """Leaves only the traffic to tell the stages by."""
    rank.replicas = rank.replicas._replace(role="undefined")
    rank.pipeline = rank.pipeline._replace(role="undefined")
    rank.tasks = [
        task._replace(group=task.group._replace(role="undefined")) if task.group else task
        for task in rank.tasks
    ]


@pytest.mark.parametrize("stages", [2, 4])
@pytest.mark.parametrize("record", ["roles", "groups", "cann"])
def test_a_heavy_stage_is_imbalance_and_not_a_straggler(tmp_path, stages, record):
    ranks = simulate(replace(SMALL, ranks=2 * stages, stages=stages, layers=1, imbalance=0.4))
    for rank in ranks:
        if record == "groups":
            forget_roles(rank)
        (write_cann if record == "cann" else write_trace)(tmp_path, rank)
    report = analyse(tmp_path)
    assert named(report) == []
    [summary] = imbalances(report)
    assert f"stage {stages - 1} " in summary
    assert [row["stage"] for row in report["rank_work"]] == [rank.stage for rank in ranks]
    assert_clocks(report, ranks)
    assert_waits(report, ranks)


def test_stages_are_told_apart_without_any_group_names(tmp_path):
    job = replace(SMALL, ranks=8, stages=2, layers=3, imbalance=0.4)
    write_job(tmp_path, job, describes_groups=False)
    report = analyse(tmp_path)
    assert named(report) == [] and len(imbalances(report)) == 1


@pytest.mark.parametrize("slow_rank", [1, 4])
def test_a_straggler_is_found_within_its_stage(tmp_path, slow_rank):
    write_job(tmp_path, replace(SMALL, ranks=6, stages=2, imbalance=0.3, slow_rank=slow_rank))
    report = analyse(tmp_path)
    assert named(report) == [(slow_rank, "compute")]
    assert len(imbalances(report)) == 1


def test_missing_ranks_are_listed(tmp_path):
    ranks = simulate(replace(SMALL, ranks=8, slow_rank=3, slowdown=0.1))
    report = analyse(write(tmp_path, [ranks[0], ranks[2], ranks[3], ranks[4]]))
    note = report.one("diagnostics", plugin="stragglers")
    assert (note["severity"], note["count"]) == ("note", 4)
    assert note["message"] == "the job has 8 ranks; missing from the input: 1,5-7"
    assert named(report) == [(3, "compute")]


def test_a_straggler_that_was_not_recorded_is_not_blamed_on_another(tmp_path):
    ranks = simulate(replace(SMALL, ranks=5, slow_rank=4, slowdown=0.3))
    assert named(analyse(write(tmp_path, ranks[:4]))) == []


@pytest.mark.parametrize("later_ns", [0, 400 * MS, 3600_000 * MS])
def test_two_runs_of_one_job_are_kept_apart(tmp_path, later_ns):
    first = simulate(replace(SMALL, slow_rank=1, slowdown=0.1))
    second = [delay(rank, later_ns) for rank in simulate(replace(SMALL, seed=2, layers=3))]
    write(tmp_path / "a", first)
    write(tmp_path / "b", second)
    if later_ns:  # time alone tells them apart
        for path in (tmp_path / "b").iterdir():
            path.rename(tmp_path / "a" / f"later-{path.name}")
    report = analyse(tmp_path)
    assert named(report) == [(1, "compute")]
    assert sorted(row["job"] for row in report["rank_work"]) == [0] * 4 + [1] * 4
    waits = sum(answer_for(first)["wait_ns"] + answer_for(second)["wait_ns"])
    assert report.total("stragglers", "caused_wait_ns") == waits


def test_ranks_of_different_runs_are_never_compared(tmp_path):
    write(tmp_path, simulate(SMALL)[:3])
    write(tmp_path, [delay(simulate(replace(SMALL, layers=3))[3], 3600_000 * MS)])
    report = analyse(tmp_path)
    assert named(report) == []
    assert [row["rank"] for row in report["clock_offsets"]] == [0, 1, 2]


def test_a_copied_trace_costs_only_its_own_rank(tmp_path):
    write_job(tmp_path, replace(SMALL, slow_rank=2, slowdown=0.1))
    shutil.copy(tmp_path / "synthetic-rank0.pt.trace.json", tmp_path / "copy.pt.trace.json")
    report = analyse(tmp_path)
    assert named(report) == [(2, "compute")]
    assert any("same rank" in note for note in notes(report))


def test_the_report_does_not_depend_on_threads(tmp_path):
    write_job(tmp_path, replace(SMALL, ranks=6, stages=3, slow_rank=1))
    assert analyse(tmp_path, "-j", 1).text == analyse(tmp_path, "-j", 3).text


def test_rank_with_stray_work_on_a_second_device_is_still_compared(tmp_path):
    write_job(tmp_path, replace(SMALL, slow_rank=2, slowdown=0.1))
    path = tmp_path / "synthetic-rank2.pt.trace.json"
    trace = json.loads(path.read_text())
    kernel = next(event for event in trace["traceEvents"] if event.get("cat") == "kernel")
    trace["traceEvents"].append({**kernel, "pid": 0, "args": {"device": 0, "stream": 7}})
    path.write_text(json.dumps(trace))
    report = analyse(tmp_path, "--set", "kineto.search_devices=true")
    assert [row["device"] for row in report.rows("captures", rank=2)] == [0, 2]
    assert named(report) == [(2, "compute")]
    assert notes(report) == []
