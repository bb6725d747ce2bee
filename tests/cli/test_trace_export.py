"""--export trace."""

import random
import shutil
from collections import Counter

import pytest
from support.host import analyse, run
from support.scene import US, Scene
from support.traces import export_trace
from synthetic.gpu import write_lines
from synthetic.job import Job, write_job
from synthetic.kineto import write_trace


@pytest.fixture
def export(tmp_path):
    def export(scene, *args):
        return export_trace(scene.write(tmp_path), tmp_path / "out", *args)

    return export


def three_steps():
    scene = Scene()
    for step in (1, 2, 3):
        start = 5000 + 1000 * step
        scene.step(step, start, start + 1000)
        scene.host(f"op{step}", start + 10, start + 50)
        scene.kernel(start + 900, start + 1100, scene.launch(start + 20), f"kernel{step}")
    return scene


def work(trace):
    return sorted(s["name"] for s in trace.spans if s["name"].startswith(("op", "kernel")))


def test_spans_and_steps_keep_their_times_counted_from_zero(export):
    trace = export(three_steps())
    assert [(s["name"], s["track"], s["start"], s["end"]) for s in trace.steps] == [
        (f"step {n + 1}", "steps", n * 1000 * US, (n + 1) * 1000 * US) for n in range(3)
    ]
    (kernel,) = (span for span in trace.spans if span["name"] == "kernel2")
    assert (kernel["start"], kernel["end"]) == (1900 * US, 2100 * US)
    assert (kernel["process"], kernel["track"], kernel["cat"]) == ("rank 0", "stream 7", "compute")
    assert (kernel["args"]["operator"], kernel["args"]["step"]) == ("op2", 2)


def test_overlapping_kernels_part_while_host_calls_nest(export):
    scene = Scene()
    for name, start, end in [("a", 0, 100), ("b", 10, 20), ("c", 15, 120), ("d", 20, 30)]:
        scene.kernel(start, end, name=name)
    scene.kernel(100, 110, name="e")
    for name, start, end in [("inner", 0, 40), ("outer", 0, 100), ("across", 90, 130)]:
        scene.host(name, start, end)
    tracks = export(scene).tracks()
    assert [tracks[name] for name in "abcde"] == [
        f"stream 7{suffix}" for suffix in ("", " (2)", " (3)", " (2)", "")
    ]
    assert tracks["inner"] == tracks["outer"] and tracks["across"] == tracks["outer"] + " (2)"


def test_an_arrow_leads_from_each_launch_to_all_its_work(export):
    scene = Scene()
    graph = scene.call(0, 5, "cudaGraphLaunch")
    scene.kernel(10, 20, graph, "first")
    scene.kernel(20, 30, graph, "second")
    scene.kernel(40, 50, scene.launch(6), "third")
    scene.kernel(60, 70, name="never launched")
    scene.launch(80)
    assert [(call["name"], task["name"]) for call, task in export(scene).arrows] == [
        ("cudaGraphLaunch", "first"),
        ("cudaGraphLaunch", "second"),
        ("cudaLaunchKernel", "third"),
    ]


def test_names_stay_text(export):
    scene = Scene()
    name = 'a"},{"b\\\n\x1b[2J 算子'
    scene.kernel(0, 1, name=name)
    assert [span["name"] for span in export(scene).spans] == [name]


@pytest.mark.parametrize(
    "args, kept",
    [
        (["--steps", "2"], ["kernel2", "op2"]),
        (["--steps", "1,3-9"], ["kernel1", "kernel3", "op1", "op3"]),
        (["--window", "1ms-1.5ms"], ["kernel1", "op2"]),
        (["--window", "1100-1900us"], []),
        (["--window", "0.0021s-"], ["kernel3"]),
        (["--window=-20000ns"], ["op1"]),
        (["--steps", "2-3", "--window", "0-2ms"], ["kernel2", "op2"]),
    ],
)
def test_steps_and_windows_choose_whole_spans(export, args, kept):
    assert work(export(three_steps(), *args)) == kept


@pytest.mark.parametrize(
    "option, value",
    [("--window", text) for text in ("2s-1s", "1-2", "1s", "a-b", "1s-2h")] + [("--steps", "x")],
)
def test_a_bad_choice_is_refused_before_any_work(tmp_path, option, value):
    source = three_steps().write(tmp_path)
    done = run(source, "-o", tmp_path / "out", "--export", "trace", option, value, status=2)
    assert f"{option} takes" in done.stderr and not (tmp_path / "out").exists()


def test_a_choice_without_the_export_is_refused(tmp_path):
    assert "--export trace" in run(three_steps().write(tmp_path), "--steps", "1", status=2).stderr


def test_an_empty_trace_is_valid_and_explained(tmp_path, export):
    assert export(three_steps(), "--steps", "7").spans == []
    done = run(tmp_path, "-o", tmp_path / "out", "--export", "trace", "--window", "1s-2s")
    assert "the trace is empty" in done.stderr


def test_collectives_end_together_though_the_clocks_differ(tmp_path):
    answer = write_job(tmp_path / "in", Job(ranks=4, steps=3, layers=2))
    assert max(answer["clock_ahead_ns"]) - min(answer["clock_ahead_ns"]) > 500 * US
    trace = export_trace(tmp_path / "in", tmp_path / "out")
    ends = [
        [s["end"] for s in trace.spans if s["cat"] == "communication" and s["process"] == name]
        for name in (f"rank {rank}" for rank in range(4))
    ]
    assert list(map(len, ends)) == answer["collectives"]
    assert all(max(one) - min(one) < 20 * US for one in zip(*ends))
    chosen = export_trace(tmp_path / "in", tmp_path / "out", "--ranks", "1,3")
    assert {span["process"] for span in chosen.spans} == {"rank 1", "rank 3"}


@pytest.mark.parametrize("plugins", ["*", "kineto"])
def test_unrelated_runs_each_start_at_zero(tmp_path, plugins):
    write_job(tmp_path / "in/job", Job(ranks=2, steps=1, layers=1))
    three_steps().write(tmp_path / "in")
    trace = export_trace(tmp_path / "in", tmp_path / "out", "--plugins", plugins)
    first = {span["process"]: span["start"] for span in reversed(trace.steps)}
    assert len(first) == 3 and max(first.values()) < 5000 * US


def test_any_order_and_thread_count_give_the_same_sound_trace(tmp_path):
    """More spans than one stored batch holds, in random order."""
    draw = random.Random(1)
    spans = [(draw.randrange(10**8), draw.randrange(3000)) for _ in range(70_000)] + [(0, 1)]
    (tmp_path / "in").mkdir()
    write_lines(
        tmp_path / "in/activity_execute_timestamp_0.txt",
        [f"k;7;{10**18 + start};{length / 1000}" for start, length in spans],
    )
    args = tmp_path / "in", tmp_path / "out", "--plugins", "gpu-events"
    trace = export_trace(*args, "-j", 3)
    assert Counter((s["start"], s["end"] - s["start"]) for s in trace.spans) == Counter(spans)
    run(args[0], "-o", *args[1:], "--export", "trace", "-j", 1)
    assert (tmp_path / "out/trace.json.gz").read_bytes() == trace.bytes


def test_merged_shards_give_the_trace_of_a_plain_run(tmp_path):
    write_job(tmp_path / "in", Job(ranks=3, steps=2, layers=1))
    for shard in "0/2", "1/2":
        run(tmp_path / "in", "--shard", shard, "-o", tmp_path / "parts", "--export", "trace")
    run("merge", tmp_path / "parts", "-o", tmp_path / "merged", "--export", "trace")
    plain = export_trace(tmp_path / "in", tmp_path / "out")
    assert (tmp_path / "merged/trace.json.gz").read_bytes() == plain.bytes


def test_an_export_left_among_the_input_is_not_read_back(tmp_path):
    (tmp_path / "in").mkdir()
    write_trace(tmp_path / "in/a.pt.trace.json")
    before = analyse(tmp_path / "in").text
    export_trace(tmp_path / "in", tmp_path / "out")
    shutil.copy(tmp_path / "out/trace.json.gz", tmp_path / "in")
    assert analyse(tmp_path / "in").text == before
