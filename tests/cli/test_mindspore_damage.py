"""Damage to MindSpore's files that would pass for a smaller run unless it is reported."""

import gzip
import struct

import pytest
from support.host import analyse, sql
from synthetic.ascend import END, START, task_log, training_mark

LOG = "hwts.data.0.slice_0"
TASK = task_log([(START, 1, 1, 100), (END, 1, 1, 300)])
JOB = {
    LOG: TASK,
    "Framework.host.vm.task_desc_info.0.slice_0": "A 1 1 1\n",
    "training_trace.46.dev.profiler_default_tag.0.slice_0": b"".join(
        training_mark(*mark) for mark in [(1, 10), (2, 50), (255, 60)]
    ),
}
SIDE_FILES = {
    "info.json.0": '{"DeviceInfo": [{"name": "}\\"", "hwts_frequency": "50"}]}',
    "start_info.0": '{"collectionTimeBegin": "1600000000000000"}',
    "end_info.0": '{"collectionTimeEnd": "1600000001000000"}\n',
    "host_start.log.0": "[Device0]\nclock_monotonic_raw: 6000\n",
    "dev_start.log.0": "clock_monotonic_raw: 5000\ncntvct: 100\n",
    "step_trace_point_info.json": '{"fp_start": "A", "bp_end": "B"}',
}
DAMAGE = {
    "cut": lambda name, data: {name: data[:-2]},
    "empty": lambda name, data: {name: b""},
    "zeros": lambda name, data: {name: data[:4] + bytes(4) + data[8:]},
    "gzip": lambda name, data: {name + ".gz": gzip.compress(data)[:-12]},
}


def read(folder, files, status=3):
    for name, content in files.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return analyse(folder, status=status)


def blamed(report):
    """However many plugins need a file, its damage is one row."""
    return sorted((row["file"], row["count"]) for row in report.errors())


def test_whole_side_files_are_no_trouble(tmp_path):
    assert read(tmp_path, JOB | SIDE_FILES, 0).one("operators")["total_ns"] == 4000


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", SIDE_FILES)
def test_a_damaged_side_file_is_one_error(tmp_path, name, damage):
    others = dict(SIDE_FILES)
    damaged = DAMAGE[damage](name, others.pop(name).encode())
    assert blamed(read(tmp_path, JOB | others | damaged)) == [(*damaged, 1)]


def test_an_impossible_tick_rate(tmp_path):
    report = read(tmp_path, JOB | {"info.json.0": '{"hwts_frequency": "-5"}'})
    assert blamed(report) == [("info.json.0", 1)]


def test_a_cut_point_names_nothing(tmp_path):
    name = "Framework.host.vm.point.0.slice_0"
    report = read(tmp_path, JOB | {name: "1 Default/A-op1\n2 Defa"})
    assert blamed(report) == [(name, 1)]
    assert [row["name"] for row in report["step_points"]] == ["Default/A-op1"]


@pytest.mark.parametrize(
    "name, text",
    [
        ("gpu_framework_0.txt", "Add;Add-op1;input_1:(2);\nMul;Mul-op2;input_1:(2);"),
        (
            "Framework.host.vm.graph_desc_info.0.slice_0",
            'op_name:A op_type:Add input_id:0 input_format:ND input_data_type:43 input_shape:"2" ',
        ),
    ],
)
def test_a_cut_between_two_tensors(tmp_path, name, text):
    report = read(tmp_path, {name: text})
    assert blamed(report) == [(name, 1)]
    assert report.one("operator_shapes")["input_shapes"] == "2"


@pytest.mark.parametrize("left", [[], [0], [1], [0, 1]])
def test_a_done_file_shows_a_missing_slice(tmp_path, left):
    marks = [f"{LOG[:-1]}{number}.done" for number in range(2)]
    slices = {f"{LOG[:-1]}{number}": TASK for number in left}
    files = dict.fromkeys(marks, f"filesize:{len(TASK)}\n") | slices
    if len(left) == 2:
        both = task_log([(START, 1, 1, 1), (END, 1, 1, 2), (START, 1, 1, 3), (END, 1, 1, 4)])
        files |= dict(zip(slices, (both[: len(TASK)], both[len(TASK) :])))
    report = read(tmp_path, files, 0 if len(left) == 2 else 3)
    assert blamed(report) == [(mark, 1) for mark in marks if mark[:-5] not in slices]


@pytest.mark.parametrize("size", [384, 512])
@pytest.mark.parametrize("kind", ["AICPU", "AICPUMI"])
def test_an_ai_cpu_file_of_zeros(tmp_path, kind, size):
    name = f"DATA_PREPROCESS.{kind}.0.slice_0"
    assert blamed(read(tmp_path, {name: bytes(size)})) == [(name, 1)]


@pytest.mark.parametrize("damaged", [b"Default", b"Default/net/", b"Default/n\0\0\0Add-op2"])
def test_zeros_do_not_rename_an_operator(tmp_path, damaged):
    records = (
        struct.pack("<HH4xB7x120sB7x56s32xI20x", 0x5A5A, 23, 1, name, 1, b"Add", task)
        for task, name in enumerate([b"Default/Add-op1", damaged])
    )
    report = read(tmp_path, {"Framework.task_desc_info.0.slice_0": b"".join(records)})
    assert report.one("operator_shapes")["name"] == "Default/Add-op1"


def test_a_negative_activity_time_is_unknown(tmp_path):
    header = "op_full_name,op_type,op_occurrences,op_total_time(us),cuda_activity_cost_time(us)"
    report = read(tmp_path, {"gpu_op_detail_info_0.csv": header + "\nA,Add,1,7,-5\nB,Add,1,6,5\n"})
    rows = [(row["total_ns"], row["activity_ns"]) for row in report["operators"]]
    assert rows == [(7000, None), (6000, 5000)]


def test_the_line_of_totals_may_have_tabs(tmp_path):
    text = "op_name compute_time(ms) stream_id\nA 2 1\ntotal op 2 0\n".replace(" ", "\t")
    report = read(tmp_path, {"output_op_compute_time_0.txt": text}, 0)
    assert report.one("operators")["name"] == "A"


@pytest.mark.parametrize("blank", ["_", " ", "\u00a0"])
def test_blanks_in_the_columns_of_a_collective(tmp_path, blank):
    slot = "Stream_4_0_AllReduce-op7"
    header = f"step_num,start_point,fp_point,end_point,{slot}_Start_Point,{slot}_end_point"
    text = header.replace("_", blank) + "\n1,10,20,90,30,50\n"
    read(tmp_path, {"step_trace_raw_0_detail_time.csv": text}, 0)
    assert sql(tmp_path, "select name, lane, duration_ns from spans") == [
        {"name": "AllReduce-op7", "lane": "stream 4", "duration_ns": 200}
    ]
