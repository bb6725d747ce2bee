"""Each rule of the advice plugin, on a capture where it must speak and one where it must not."""

import pytest

from support.host import analyse
from support.scene import US, Scene

MS = 1000 * US


def findings(source, *more):
    report = analyse(source, *more)
    assert not report.rows("plugin_runs", status="failed")
    rows = report["findings"] if "findings" in report else []
    for row in rows:
        assert row["evidence_table"] in report and row["summary"] and row["evidence"]
    return {row["rule"]: row for row in rows}


def recoverable(source, *more):
    return {rule: row["recoverable_ns"] for rule, row in findings(source, *more).items()}


def queued(*work):
    """Work such as ("kernel", 100), each launched long before and run straight after the last."""
    scene = Scene()
    now = 10_000
    for index, (kind, duration, *more) in enumerate(work):
        getattr(scene, kind)(now, now + duration, scene.launch(2 * index), *more)
        now += duration
    return scene


def stepped(steps):
    """Steps of (time on the host alone, time on the device)."""
    scene = Scene()
    now = 0
    scene.kernel(0, 0)
    for number, (alone, busy) in enumerate(steps, 1):
        scene.step(number, now, now + alone + busy)
        scene.kernel(now, now + 10, scene.launch(now))
        scene.kernel(now + 10 + alone, now + alone + busy, scene.launch(now + 5 + alone))
        now += alone + busy
    return scene


def tasks(folder, *rows):
    """A kernel_details.csv of (type, core, µs, pause after it, matrix ratio, load ratio)."""
    lines = ["Name,Type,Accelerator Core,Start Time(us),Duration(us),aic_mac_ratio,aic_mte2_ratio"]
    now = 1_700_000_000_000_000
    for kind, core, duration, pause, matrix, load in rows:
        lines.append(f"{kind},{kind},{core},{now}.000,{duration},{matrix},{load}")
        now += duration + pause
    (folder / "kernel_details.csv").write_text("\n".join(lines) + "\n")
    return folder


def task(kind="MatMul", duration=1000, core="AI_CORE", pause=0, matrix=0.9, load=0.5):
    return kind, core, duration, pause, matrix, load


def step_trace(folder, intervals_us, work_us=10_000):
    """A MindSpore GPU step trace."""
    lines = []
    now = 10**12
    for interval in intervals_us:
        forward = now + interval * US
        end = forward + work_us * US
        lines.append(f"GetNext,{now} Conv,{forward} Gradients/Conv,{end - US} Apply,{end}\n")
        now = end
    (folder / "step_trace_profiling_0.txt").write_text("".join(lines))
    return folder


def fetches(folder, waits):
    """An Ascend log of (µs waited, queue size) for a fetch every 10 ms."""
    entries = (
        f"Node:GetNext_dequeue_wait, queue size:{size}, Run start:{end - wait}, Run end:{end}\n\0"
        for end, (wait, size) in zip(range(10**6, 10**7, 10_000), waits)
    )
    (folder / "DATA_PREPROCESS.dev.AICPUMI.0.slice_0").write_text("".join(entries))
    return folder, "--plugins", "aicpu-minddata,advice"


def test_a_busy_device_gets_no_advice(tmp_path):
    assert findings(stepped([(0, 1000)] * 8).write(tmp_path)) == {}


def test_findings_are_ranked_and_graded_by_the_time_they_recover(tmp_path):
    scene = queued(("kernel", 660), ("copy", 40), ("collective", 300))
    found = findings(scene.write(tmp_path))
    assert [(rule, row["recoverable_ns"], row["severity"]) for rule, row in found.items()] == [
        ("exposed-communication", 300 * US, "high"),
        ("slow-copies", 40 * US, "low"),
    ]
    assert "30.0%" in found["exposed-communication"]["summary"]
    assert "pinned" in found["slow-copies"]["advice"]


def test_thresholds_are_options(tmp_path):
    path = queued(("kernel", 950), ("collective", 50)).write(tmp_path)
    assert recoverable(path) == {}
    assert recoverable(path, "--set", "advice.communication_share=0.05") == {
        "exposed-communication": 50 * US
    }


@pytest.mark.parametrize("kind", ["collective", "copy"])
def test_what_compute_hides_is_no_finding(tmp_path, kind):
    scene = queued(("kernel", 1000))
    getattr(scene, kind)(10_100, 10_900, scene.launch(50))
    assert findings(scene.write(tmp_path)) == {}


@pytest.mark.parametrize(
    "size, durations, expected",
    [
        (256, [20] * 20, 400 * US),
        (64 << 20, [20] * 20, None),
        (256, [1] * 19 + [400], None),  # one wait for another rank
        (256, [200] * 2, None),
    ],
)
def test_small_collectives(tmp_path, size, durations, expected):
    scene = queued(("kernel", 5000), *(("collective", time, size) for time in durations))
    assert recoverable(scene.write(tmp_path)).get("small-collectives") == expected


def test_late_launches_are_host_bound(tmp_path):
    found = findings(stepped([(500, 500)] * 8).write(tmp_path))
    assert list(found) == ["host-bound"]
    assert found["host-bound"]["recoverable_ns"] == 4 * MS
    assert "graph" in found["host-bound"]["advice"]


def test_a_long_stall_names_what_the_host_did(tmp_path):
    scene = stepped([(5000, 1000)])
    scene.host("aten::unique", 100, 4900)
    found = findings(scene.write(tmp_path))["host-bound"]
    assert "aten::unique" in found["evidence"]
    assert found["evidence_table"] == "idle_gaps"


def test_a_first_step_that_warms_up_is_no_finding(tmp_path):
    assert findings(stepped([(50_000, 1000)] + [(0, 1000)] * 7).write(tmp_path)) == {}


@pytest.mark.parametrize(
    "launched, expected",
    [(1295, {"input-starved": 290 * US}), (2, {})],
    ids=["the device waits", "the next batch is fetched ahead"],
)
def test_idle_time_while_the_host_fetches(tmp_path, launched, expected):
    scene = Scene()
    scene.kernel(10, 1000, scene.launch(0))
    scene.fetch(900, 1290)
    scene.kernel(1300, 2000, scene.launch(launched))
    assert recoverable(scene.write(tmp_path)) == expected


@pytest.mark.parametrize(
    "waits, expected",
    [
        ([(500_000, 0)] + [(4000, 0)] * 10, {"input-starved": 40 * MS}),
        ([(500_000, 0)] + [(2, 3)] * 10, {}),
    ],
    ids=["starved", "only the first batch is late"],
)
def test_waits_at_the_device_queue(tmp_path, waits, expected):
    assert recoverable(*fetches(tmp_path, waits)) == expected


@pytest.mark.parametrize(
    "waits_from, expected",
    [(100, {"synchronization": 300 * US}), (1000, {"host-bound": 300 * US})],
    ids=["the host waits", "the host is behind anyway"],
)
def test_synchronization(tmp_path, waits_from, expected):
    scene = Scene()
    scene.kernel(10, 1000, scene.launch(0))
    scene.synchronize(waits_from, 1002)
    scene.kernel(1300, 2000, scene.launch(1295))
    assert recoverable(scene.write(tmp_path)) == expected


@pytest.mark.parametrize(
    "intervals, expected",
    [([3000] * 6, {"step-interval": 15 * MS}), ([90_000] + [100] * 5, {})],
)
def test_step_interval(tmp_path, intervals, expected):
    assert recoverable(step_trace(tmp_path, intervals)) == expected


@pytest.mark.parametrize(
    "times, expected",
    [
        ([1000, 1000, 1010, 4000, 990, 1000, 1000], {"outlier-steps": 3 * MS}),
        ([4000, 1000, 1010, 1200, 990, 1000, 1000], {}),
        ([1000, 400, 1900, 1000, 700, 1500, 1100, 500], {}),
    ],
    ids=["one slow step", "a slow first step", "steps that always vary"],
)
def test_outlier_steps(tmp_path, times, expected):
    assert recoverable(stepped([(0, time) for time in times]).write(tmp_path)) == expected


@pytest.mark.parametrize("pause, expected", [(500, {"idle-device": 500 * US}), (40, {})])
def test_idle_time_without_recorded_launches(tmp_path, pause, expected):
    assert recoverable(tasks(tmp_path, task(pause=pause), task())) == expected


@pytest.mark.parametrize("large, expected", [(1000, {"tiny-kernels": 600 * US}), (100_000, {})])
def test_tiny_kernels(tmp_path, large, expected):
    tiny = [task("Add", 2, pause=1)] * 200
    found = recoverable(tasks(tmp_path, *tiny, task(duration=large)))
    assert found == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    "kind, expected", [("Unique", {"cpu-fallback": 100 * US}), ("GetNext", {})]
)
def test_cpu_fallback(tmp_path, kind, expected):
    assert recoverable(tasks(tmp_path, task(), task(kind, 100, "AI_CPU"))) == expected


@pytest.mark.parametrize(
    "kind, expected",
    [("TransData", {"conversions": 100 * US}), ("Conv2DTranspose", {}), ("BroadCastTo", {})],
)
def test_conversions_by_type(tmp_path, kind, expected):
    assert recoverable(tasks(tmp_path, task(), task(kind, 100))) == expected


def test_conversions_by_kernel_name(tmp_path):
    name = "void cudnn::ops::nchwToNhwcKernel<float, float>(float const*, float*)"
    path = queued(("kernel", 900), ("kernel", 100, name)).write(tmp_path)
    assert recoverable(path) == {"conversions": 100 * US}
    assert recoverable(path, "--set", "advice.conversions=Cast") == {}


@pytest.mark.parametrize(
    "matrix, load, expected",
    [(0.2, 0.9, {"limiting-pipe": 700 * US}), (0.9, 0.8, {}), (0.1, 0.3, {})],
)
def test_limiting_pipe(tmp_path, matrix, load, expected):
    assert recoverable(tasks(tmp_path, task(matrix=matrix, load=load))) == expected


@pytest.mark.parametrize("allocated, expected", [(950, {"memory-pressure": None}), (600, {})])
def test_memory_pressure(tmp_path, allocated, expected):
    scene = queued(("kernel", 1000))
    scene.memory(10_500, allocated, reserved=990)
    assert recoverable(scene.write(tmp_path)) == expected
