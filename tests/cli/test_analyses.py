"""breakdown, idle, launches and memory, on traces small enough to work out directly."""

import random

import pytest

from support.host import analyse, sql
from support.scene import US, Scene

PARTS = ("total", "compute", "communication", "exposed_communication", "exposed_copy", "idle")


def report_of(scene, folder, plugins, *more):
    return analyse(scene.write(folder), "--plugins", f"kineto,{plugins}", *more)


def division(report, step=None):
    row = report.one("breakdown", step=step)
    return [row[f"{part}_ns"] / US for part in PARTS]


def causes(report, column="total_ns"):
    return {row["cause"]: row[column] / US for row in report["idle_causes"] if row[column]}


def random_scene(seed):
    """A scene, and the microseconds that each kind of work covers."""
    rng = random.Random(seed)
    scene = Scene()
    covered = {scene.kernel: set(), scene.collective: set(), scene.copy: set()}
    for _ in range(300):
        add = rng.choice(list(covered))
        start = rng.randrange(100, 20_000)
        end = start + rng.choice([1, 5, 40, 300])
        add(start, end, scene.launch(start - rng.randrange(1, 100)))
        covered[add].update(range(start, end))
    return scene, list(covered.values())


def test_overlapping_work_counts_once_and_compute_hides_the_rest(tmp_path):
    scene = Scene()
    scene.host("before the device starts", 0, 900)
    scene.kernel(100, 200)
    scene.kernel(150, 250)
    scene.collective(200, 400)
    scene.copy(380, 450)
    scene.kernel(500, 600)
    report = report_of(scene, tmp_path, "breakdown")
    assert division(report) == [500, 250, 200, 150, 50, 50]
    assert len(report["breakdown"]) == 1


@pytest.mark.parametrize("seed", range(3))
def test_random_work_divides_as_when_every_microsecond_is_counted(tmp_path, seed):
    scene, (compute, communication, copy) = random_scene(seed)
    busy = compute | communication | copy
    total = max(busy) + 1 - min(busy)
    report = report_of(scene, tmp_path, "breakdown,idle,launches")
    assert division(report) == [
        total,
        len(compute),
        len(communication),
        len(communication - compute),
        len(copy - communication - compute),
        total - len(busy),
    ]
    assert sum(causes(report).values()) == total - len(busy)
    shuffled = analyse(scene.write(tmp_path, seed), "--plugins", "kineto,breakdown,idle,launches")
    for table in ("breakdown", "idle_causes", "idle_gaps", "launches", "short_kernels"):
        assert shuffled[table] == report[table]


def test_work_belongs_to_the_step_that_launched_it(tmp_path):
    scene = Scene()
    scene.step(1, 0, 100)
    scene.step(2, 100, 200)
    scene.step(3, 200, 900)
    scene.kernel(150, 300, scene.launch(10))
    scene.kernel(310, 400, scene.launch(20))
    scene.collective(460, 500, scene.launch(110))
    scene.kernel(480, 490)  # its launch is not recorded
    report = report_of(scene, tmp_path, "breakdown")
    assert [row["step"] for row in report.rows("breakdown") if row["step"]] == [1, 2]
    assert division(report, 1) == [250, 240, 0, 0, 0, 10]
    assert division(report, 2) == [40, 10, 40, 30, 0, 0]
    assert report.one("breakdown", step=2)["idle_before_ns"] == 60 * US
    assert division(report) == [350, 250, 40, 30, 0, 70]


def test_a_step_is_not_idle_or_exposed_while_another_computes(tmp_path):
    scene = Scene()
    scene.step(1, 0, 50)
    scene.step(2, 50, 100)
    scene.kernel(100, 400, scene.launch(10))
    scene.collective(400, 500, scene.launch(20))
    scene.copy(110, 130, scene.launch(60))  # the next batch, fetched ahead
    scene.kernel(420, 600, scene.launch(70))
    scene.kernel(610, 700, scene.launch(80))
    report = report_of(scene, tmp_path, "breakdown")
    assert division(report, 1) == [320, 300, 100, 20, 0, 0]
    assert division(report, 2) == [280, 270, 0, 0, 0, 10]
    assert division(report) == [600, 570, 100, 20, 0, 10]


def test_work_without_a_step_is_cut_at_the_steps_it_overlaps(tmp_path):
    scene = Scene()
    for number in range(1, 5):
        scene.step(number, number * 100, number * 100 + 100)
    scene.kernel(220, 330)
    scene.kernel(350, 360)
    report = report_of(scene, tmp_path, "breakdown")
    assert {row["step"] for row in report["breakdown"]} == {None, 2, 3}
    assert division(report, 2) == [80, 80, 0, 0, 0, 0]
    assert division(report, 3) == [60, 40, 0, 0, 0, 20]


def test_a_trace_of_collectives_alone_is_divided(tmp_path):
    scene = Scene()
    scene.collective(10, 20, scene.launch(0))
    scene.collective(30, 50, scene.launch(2))
    assert division(report_of(scene, tmp_path, "breakdown")) == [40, 0, 30, 30, 0, 10]


def test_a_trace_of_the_host_alone_has_no_device_time(tmp_path):
    scene = Scene()
    scene.host("aten::mm", 0, 100)
    report = report_of(scene, tmp_path, "breakdown,idle,launches,memory,advice")
    assert not report.rows("plugin_runs", status="failed")
    for table in ("breakdown", "idle_causes", "launches", "memory_peaks", "findings"):
        assert table not in report or not report[table]


@pytest.mark.parametrize("hours", [41, 16 * 24, 100 * 24])
def test_a_kernel_dated_days_from_the_rest_does_not_stretch_the_window(tmp_path, hours):
    now = hours * 3600 * 10**6
    scene = Scene()
    scene.kernel(0, 5)
    scene.kernel(now, now + 10)
    scene.kernel(now + 20, now + 30)
    report = analyse(scene.write(tmp_path), "--plugins", "kineto,breakdown", status=3)
    assert division(report) == [30, 20, 0, 0, 0, 10]
    assert report.one("diagnostics", plugin="breakdown", severity="error")["count"] == 1


def test_work_that_goes_on_for_days_is_one_window(tmp_path):
    half_day = 12 * 3600 * 10**6
    scene = Scene()
    for start in range(0, 11 * half_day, half_day):
        scene.kernel(start, start + 10)
    assert division(report_of(scene, tmp_path, "breakdown"))[:2] == [10 * half_day + 10, 110]


def test_the_timeline_is_bounded_and_adds_up_to_the_breakdown(tmp_path):
    scene, (compute, communication, copy) = random_scene(7)
    rows = sql(scene.write(tmp_path), "select * from timeline", "--plugins", "kineto,breakdown")
    assert 100 < len(rows) <= 2000
    assert all(a["start_ns"] + a["duration_ns"] == b["start_ns"] for a, b in zip(rows, rows[1:]))
    assert sum(row["compute_ns"] for row in rows) == len(compute) * US
    assert sum(row["exposed_copy_ns"] for row in rows) == len(copy - compute - communication) * US


def test_each_gap_has_one_cause(tmp_path):
    scene = Scene()
    scene.kernel(10, 100, scene.launch(0))
    scene.kernel(105, 200, scene.launch(2))  # queued, after a short pause
    scene.kernel(260, 300, scene.launch(4))  # queued, yet held back
    scene.kernel(310, 400, scene.launch(305))  # launched when the device was already idle
    scene.kernel(440, 500)
    report = report_of(scene, tmp_path, "idle")
    assert causes(report) == {"short_gap": 5, "other": 100, "host_late": 10}
    assert causes(report, "no_launch_ns") == {"other": 40}
    relaxed = report_of(scene, tmp_path, "idle", "--set", "idle.short_gap_ns=50000")
    assert causes(relaxed) == {"short_gap": 45, "other": 60, "host_late": 10}


def test_the_longest_gaps_name_the_innermost_host_span_that_fills_them(tmp_path):
    scene = Scene()
    scene.host("forward", 0, 2000)
    scene.step(1, 0, 1900)
    scene.host("aten::nonzero", 150, 1000)
    scene.host("aten::empty", 200, 250)
    scene.host("another thread", 200, 900, thread=2)
    scene.kernel(10, 100, scene.launch(0))
    scene.kernel(1100, 1200, scene.launch(1090), "after the stall")
    scene.kernel(1400, 1500, scene.launch(1390))
    scene.kernel(1550, 1600, scene.launch(1540))
    report = report_of(scene, tmp_path, "idle", "--set", "idle.longest_gaps=2")
    columns = ("start_ns", "duration_ns", "host_activity", "host_share", "next")
    assert [[row[column] for column in columns] for row in report["idle_gaps"]] == [
        [100 * US, 1000 * US, "aten::nonzero", 0.85, "after the stall"],
        [1200 * US, 200 * US, "forward", 1, "gemm"],
    ]


def test_gaps_are_charged_to_input_and_to_the_lead_that_synchronising_lost(tmp_path):
    scene = Scene()
    scene.kernel(10, 100, scene.launch(0))
    scene.synchronize(30, 101)  # gives up a lead of 70
    scene.fetch(105, 125)
    scene.kernel(150, 160, scene.launch(145))  # 20 for input, 30 for synchronising
    scene.kernel(260, 270, scene.launch(255))  # the last 20 of the lead
    report = report_of(scene, tmp_path, "idle")
    assert causes(report) == {"host_late": 150}
    assert causes(report, "input_ns") == {"host_late": 20}
    assert causes(report, "synchronize_ns") == {"host_late": 50}


def test_launches_give_delays_and_the_kernels_shorter_than_their_call(tmp_path):
    scene = Scene()
    scene.kernel(15, 17, scene.call(0, 10), "tiny")
    scene.kernel(25, 125, scene.call(20, 30))  # starts before its call returns
    scene.kernel(400, 402, scene.call(40, 120), "after a slow call")
    graph = scene.call(500, 520, "cudaGraphLaunch")
    for start in (530, 540, 550):
        scene.kernel(start, start + 9, graph)
    scene.call(600, 610, "cudaGetDevice")
    scene.kernel(700, 710)
    report = report_of(scene, tmp_path, "launches")
    assert [list(row.values())[2:] for row in report["launches"]] == [
        ["cudaLaunchKernel", 3, 3, 100 * US, 104 * US, 95 * US, 0, 280 * US, 2, 1, 1],
        ["cudaGraphLaunch", 1, 3, 20 * US, 27 * US, 10 * US, 10 * US, 10 * US, 0, 0, 0],
    ]
    assert [list(row.values())[2:] for row in report["short_kernels"]] == [
        ["tiny", 1, 10 * US, 2 * US]
    ]


def test_a_few_memory_samples_are_kept_as_they_are(tmp_path):
    scene = Scene(capacity_bytes=4096)
    scene.kernel(0, 50)
    samples = [(10, 100, 512), (20, 700, 1024), (30, 700, 2048), (40, 50, 2048)]
    for sample in samples:
        scene.memory(*sample)
    report = report_of(scene, tmp_path, "memory")
    assert [tuple(row.values())[2:] for row in report["memory_timeline"]] == [
        (time * US, allocated, reserved) for time, allocated, reserved in samples
    ]
    peak = report.one("memory_peaks", source="measured")
    assert list(peak.values())[3:] == [20 * US, 700, 2048, 4096]


def test_a_bounded_memory_timeline_never_understates_a_sample(tmp_path):
    rng = random.Random(1)
    scene = Scene()
    scene.kernel(0, 50)
    samples = [(time, rng.randrange(1, 10**6)) for time in rng.sample(range(10**6), 3000)]
    for time, allocated in samples:
        scene.memory(time, allocated, 10**6)
    rows = report_of(scene, tmp_path, "memory", "--set", "memory.slices=50")["memory_timeline"]
    assert 25 <= len(rows) <= 100
    for time, allocated in samples:
        in_force = [row for row in rows if row["start_ns"] <= time * US][-1]
        assert in_force["allocated_bytes"] >= allocated
    assert max(row["allocated_bytes"] for row in rows) == max(size for _, size in samples)
    assert rows[-1]["allocated_bytes"] == max(samples)[1]
