"""Step traces, the AI CPU's files and run settings."""

import json
import struct

import pytest
from support.host import analyse, run, sql
from synthetic.ascend import track_mark, training_mark, write_aicpu_tasks, write_step_marks

TRAINING = "training_trace.46.dev.profiler_default_tag.0.slice_0"
GPU = "step_trace_profiling_0.txt"


def phases(folder, status=0):
    report = analyse(folder, "--plugins", "step-trace", status=status)
    columns = ("step", "total_ns", "interval_ns", "forward_backward_ns", "tail_ns")
    return [tuple(row[column] for column in columns) for row in report["steps"]]


def exported(folder):
    run(folder, "--export", "mindspore", "-o", folder / "out")
    (file,) = folder.glob("out/mindspore/*/step_trace_raw_0_detail_time.csv")
    return file.read_text().splitlines()


def test_slices_are_in_numeric_order(tmp_path):
    for number, end in ((9, 100), (10, 200)):
        marks = track_mark(2, end - 90) + track_mark(3, end - 5) + track_mark(4, end)
        (tmp_path / f"ts_track.data.0.slice_{number}").write_bytes(marks)
    assert phases(tmp_path) == [(1, 900, 0, 850, 50), (2, 1000, 100, 850, 50)]


def test_marks_after_a_gap_may_begin_within_a_record(tmp_path):
    marks = track_mark(4, 5) + track_mark(2, 10) + track_mark(3, 95) + track_mark(4, 100)
    (tmp_path / "ts_track.data.0.slice_4").write_bytes(marks[13:])
    assert phases(tmp_path, 3) == [(1, 900, 0, 850, 50)]


@pytest.mark.parametrize("end_tag", [255, 65535])
@pytest.mark.parametrize("cut", [0, 3])
def test_a_late_mark_does_not_repeat_a_single_step(tmp_path, end_tag, cut):
    marks = [(1, 10), (2, 50), (end_tag, 60), (3, 70)]
    data = b"".join(training_mark(*mark) for mark in marks)
    (tmp_path / TRAINING).write_bytes(data[: len(data) - cut])
    assert phases(tmp_path, 3 if cut else 0) == [(1, 500, 0, 400, 100)]
    if not cut:
        assert exported(tmp_path)[1:] == [f"{n},10,60,50,10,50,0,40,10" for n in "1-"]


def test_a_step_without_its_marks_uses_up_a_number(tmp_path):
    marks = [(1, 10), (255, 20), (1, 30), (3, 31), (4, 35), (2, 40), (255, 50)]
    (tmp_path / TRAINING).write_bytes(b"".join(training_mark(*mark) for mark in marks))
    assert phases(tmp_path) == [(2, 300, 100, 100, 100)]
    assert sql(tmp_path, "select kind, step, duration_ns from spans") == [
        {"kind": "communication", "step": 2, "duration_ns": 40}
    ]


def test_gpu_steps_by_operator_do_not_overlap(tmp_path):
    (tmp_path / GPU).write_text(
        "Default/A-op1 100,110 300,310 \nGradients/B-op2 150,160 350,360 \n"
        "Default/C-op3 170,200 370,400 \nDefault/AllReduce-op4 161,169 361,369 \n"
    )
    assert phases(tmp_path) == [(1, 1000, 0, 600, 400), (2, 2000, 1000, 600, 400)]


def test_gpu_inference_by_step_exports_and_reads_back(tmp_path):
    (tmp_path / GPU).write_text("A,1000 B,1100 C,1500 D,2000 Default/AllGather-op4,1610,1690\n")
    assert phases(tmp_path) == [(1, 1000, 100, 900, None)]
    header, row, _ = exported(tmp_path)
    assert header.split(",")[5:8] == ["iteration_interval", "fp", "stream_ops_0_AllGather-op4"]
    assert row == "1,100,200,100,110,10,90,8,161,169"
    assert phases(tmp_path / "out/mindspore") == [(1, 1000, 100, 900, None)]


def test_stored_columns_that_differ_only_in_underscores(tmp_path):
    stems = ("stream_1_10_parallel", "stream_11_0_parallel")
    columns = ",".join(f"{stem}_{end}_point" for stem in stems for end in ("start", "end"))
    text = f"step_num,start_point,end_point,fp_point,{columns}\n1,0,90,0,10,11,20,25\n"
    (tmp_path / "step_trace_raw_0_detail_time.csv").write_text(text)
    assert [row["duration_ns"] for row in sql(tmp_path, "select * from spans")] == [10, 50]


def test_input_waits_in_both_orders_with_one_cut_short(tmp_path):
    (tmp_path / "DATA_PREPROCESS.AICPUMI.0.slice_0").write_text(
        "Node:GetNext_dequeue_wait, queue size:3, Run start:1000, Run end:1012\n\0"
        "Node:GetNext_dequeue_wait, Run start:2000, Run end:2001, queue size:0\0"
        "Node:GetNext_dequeue_wait, queue size:3, Run st"
    )
    report = analyse(tmp_path, "--plugins", "aicpu-minddata", status=3)
    waits = [(row["wait_ns"], row["queue_size"]) for row in report["input_waits"]]
    assert (waits, len(report.errors())) == ([(12_000, 3), (1000, 0)], 1)


def test_binary_input_wait(tmp_path):
    record = struct.pack("<HHI16xI4xQQQ200x", 0x5A5A, 0, 3, 1, 2, 1000, 1012)
    (tmp_path / "aicpu.data.0.slice_0").write_bytes(record)
    row = analyse(tmp_path, "--plugins", "aicpu-minddata").one("input_waits")
    assert (row["node"], row["wait_ns"], row["queue_size"]) == ("GetNext_dequeue_wait", 12_000, 2)


def test_aicpu_tasks_are_operators_where_there_is_no_task_log(tmp_path):
    answer = write_aicpu_tasks(tmp_path, 10_000)
    assert analyse(tmp_path).total("operators", "total_ns") == answer["total_ns"]


def test_settings_leave_out_paths(tmp_path):
    options = json.dumps({"output": "/home/someone", "aicpu": "on"})
    info = {"rank_id": "3", "rank_size": 4, "stage_num": 2, "profiling_options": options}
    (tmp_path / "profiler_info_3.json").write_text(json.dumps(info))
    report = analyse(tmp_path, "--plugins", "run-info")
    settings = {row["key"]: row["value"] for row in report.rows("run_info", rank=3)}
    assert (settings["pipeline_stage"], settings["profiling_options.aicpu"]) == ("1", "on")
    assert "someone" not in report.text


@pytest.mark.parametrize("last", ["Default/C-op3 170,200", "Default/C-op3", "Default/C"])
def test_a_gpu_trace_cut_between_its_times_is_damaged(tmp_path, last):
    (tmp_path / GPU).write_text(
        f"Default/A-op1 100,110 300,310 \nGradients/B-op2 150,160 350,360 \n{last}"
    )
    assert phases(tmp_path, 3) == [(1, 1000, 0, 600, 400)][: last.count(",")]


@pytest.mark.parametrize("threads, block", [(1, 1 << 24), (3, 4000)])
def test_a_long_export_keeps_its_order(tmp_path, threads, block):
    write_step_marks(tmp_path, steps=50_000, collectives=1)
    options = ["--plugins", "step-trace", "--export", "mindspore", "-o", tmp_path / "out"]
    run(tmp_path, *options, "-j", threads, env={"MSPROF_BLOCK_BYTES": block})
    (file,) = tmp_path.glob("out/mindspore/*/*.csv")
    assert file.read_text().splitlines()[2:] == [
        f"{step},{at},{at + 300},300,{at + 10},{at + 250},10,240,50,50,{at + 50},{at + 100}"
        for step, at in [*((n + 1, 300 * n) for n in range(1, 50_000)), ("-", 150 * 50_000)]
    ]


def test_the_graph_that_sets_up_the_input_queue_is_no_step(tmp_path):
    (tmp_path / "Framework.host.vm.task_desc_info.0.slice_0").write_text(
        "Default/InitDataSetQueue-op0 1 2 3\n"
    )
    marks = [(1, 10), (2, 15), (255, 20), (1, 30), (2, 40), (255, 50)]
    (tmp_path / TRAINING).write_bytes(b"".join(training_mark(*mark) for mark in marks))
    assert phases(tmp_path) == [(1, 300, 100, 100, 100)]


def test_a_stream_with_an_odd_number_of_marks_has_no_columns(tmp_path):
    marks = [
        (1, 10),
        (3, 11, 1),
        (4, 12, 1),
        (5, 13, 1),
        (3, 14, 2),
        (4, 16, 2),
        (2, 20),
        (255, 30),
    ]
    (tmp_path / TRAINING).write_bytes(b"".join(training_mark(*mark) for mark in marks))
    header, row, _ = exported(tmp_path)
    assert header.split(",")[9::3] == ["stream_2_0_parallel"]
    assert row.endswith(",2,14,16")
