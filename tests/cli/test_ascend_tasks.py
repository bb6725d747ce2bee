"""The task log: pairing, names, damage, layouts and the stored forms."""

import random
import struct

import pytest
from support.host import analyse, run, sql
from synthetic.ascend import END as E
from synthetic.ascend import START as S
from synthetic.ascend import task_log, task_record, track_mark, write_task_log

LOG = "hwts.data.0.slice_0"
NAMES = "Framework.host.vm.task_desc_info.0.slice_0"
BINARY_NAMES = "Framework.task_desc_info.0.slice_0"
OVERLAPPING = task_log([(S, 1, 1, 100), (S, 2, 1, 200), (E, 1, 1, 300), (E, 2, 1, 600)])


def read(folder, files, *args, **options):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return analyse(folder, "--plugins", "ascend-hwts", *args, **options)


def totals(report):
    return {row["name"]: (row["count"], row["total_ns"]) for row in report["operators"]}


def in_turn(*tasks):
    """Each (stream, task) runs for 10 ticks, one after another."""
    return [(kind, *task, 100 * i + 10 * kind) for i, task in enumerate(tasks) for kind in (S, E)]


def test_overlapping_tasks_of_one_operator_keep_their_streams(tmp_path):
    report = read(tmp_path, {LOG: OVERLAPPING, NAMES: "A 1 1 1\nA 1 1 2\n"})
    assert totals(report) == {"A": (2, 6000)}
    rows = sql(tmp_path, "select lane, duration_ns from spans order by start_ns")
    assert [tuple(row.values()) for row in rows] == [("stream 1", 2000), ("stream 2", 4000)]


def test_names_with_spaces_and_lines_split_across_slices(tmp_path):
    names = {NAMES: "my net/A 1 1 1\nmodel Default/B 1 1", NAMES[:-1] + "1": " 2\n"}
    report = read(tmp_path, {LOG: OVERLAPPING, **names})
    assert totals(report) == {"my net/A": (1, 2000), "Default/B": (1, 4000)}


def test_hashed_name_with_a_colon_and_a_high_task_id(tmp_path):
    files = {
        LOG: task_log(in_turn((1, 25000), (2, 25000))),
        BINARY_NAMES: task_record(7, 1, 25000),
        "Framework.hash_dic.0.slice_0": "7:a:b\n",
    }
    report = read(tmp_path, files)
    assert (totals(report), report.counter("unnamed_tasks")) == ({"a:b": (1, 100)}, 1)


def test_shared_task_id_is_ambiguous_unless_a_graph_was_running(tmp_path):
    files = {
        LOG: task_log(in_turn((8, 2), (8, 2))),
        BINARY_NAMES: task_record("A", 8, 2, graph=0) + task_record("B", 8, 2, graph=1),
    }
    report = read(tmp_path, files)
    assert totals(report) == {"A | B": (2, 200)}
    assert "ambiguous" in report.one("diagnostics", severity="warning")["message"]
    marks = track_mark(0, 90, graph=1) + track_mark(1, 120, graph=1)
    report = read(tmp_path, {"ts_track.data.0.slice_0": marks})
    assert totals(report) == {"A | B": (1, 100), "B": (1, 100)}


def test_task_ids_wrap_per_stream_and_graphs_start_over(tmp_path):
    events = [(S, 2, 7, 0), *in_turn((1, 65535), (1, 0), (1, 65535), (1, 0)), (E, 2, 7, 500)]
    names = task_record("A", 1, 65535) + task_record("B", 1, 65536) + task_record("C", 2, 7)
    report = read(tmp_path, {LOG: task_log(events), BINARY_NAMES: names})
    assert totals(report) == {"A": (2, 200), "B": (2, 200), "C": (1, 5000)}


def test_any_slicing_and_thread_count_match_a_plain_walk(tmp_path):
    rng = random.Random(3)
    events = [(rng.randint(0, 1), 1, int(rng.paretovariate(0.6)) % 900, t) for t in range(40_000)]
    opened, expected, starts = {}, {}, 0
    for kind, _, task, tick in events:
        if kind == S:
            opened[task], starts = tick, starts + 1
        elif task in opened:
            count, total = expected.get(f"op{task}", (0, 0))
            expected[f"op{task}"] = (count + 1, total + 10 * (tick - opened.pop(task)))
    log = task_log(events)
    cuts = [0, *sorted(rng.sample(range(len(log)), 30)), len(log)]
    files = {f"hwts.data.0.slice_{k}": log[a:b] for k, (a, b) in enumerate(zip(cuts, cuts[1:]))}
    files[NAMES] = "".join(f"op{task} 1 {task} 1\n" for task in range(900))
    report = read(tmp_path, files, "-j", 4)
    assert totals(report) == expected
    assert report.counter("unfinished_tasks") == starts - report.counter("named_tasks")
    assert read(tmp_path, {}, "-j", 1).text == report.text


def test_exported_timeline_is_sorted_and_its_log_reads_back(tmp_path):
    answer = write_task_log(tmp_path / "in", 3 << 20, operators=400)
    run(tmp_path / "in", "--export", "mindspore", "-o", tmp_path / "out")
    (folder,) = (tmp_path / "out/mindspore").iterdir()
    rows = (folder / "output_timeline_data_0.txt").read_text().splitlines()[1:]
    starts = [float(row.split(",")[2]) for row in rows]
    assert len(starts) == answer["executions"] and starts == sorted(starts)
    report = read(folder, {})
    assert report.total("operators", "total_ns") == answer["total_ns"]
    assert report.counter("records") == 2 * answer["executions"]


def test_exported_timeline_places_long_tasks_and_prints_as_python_does(tmp_path):
    rng = random.Random(5)
    runs = []
    for task in range(20_000):
        start = rng.choice([task, 10 ** rng.randint(0, 16) + task * 1000])
        runs.append((start + rng.randrange(10 ** rng.randint(0, 9)), start, task))
    events = [(S, 1, task, start) for _, start, task in runs]
    events += [(E, 1, task, end) for end, _, task in runs]
    log = task_log(sorted(events, key=lambda event: (event[3], event[0], event[2])))
    names = "".join(f"op{task} 1 {task} 1\n" for task in range(len(runs)))
    read(tmp_path / "in", {LOG: log, NAMES: names}, "--export", "mindspore", "-o", tmp_path / "out")
    (file,) = tmp_path.glob("out/mindspore/*/output_timeline_data_0.txt")
    assert file.read_text().splitlines()[1:] == [
        f"op{task},1,{start / 1e5},{(end - start) / 1e5}"
        for end, start, task in sorted(runs, key=lambda run: (run[1], run[0], run[2]))
    ]


WHOLE = task_log(in_turn((1, 1), (1, 1), (1, 1)))


@pytest.mark.parametrize(
    "files, count, position",
    [
        ({LOG: WHOLE[:-3]}, 2, 320),
        ({LOG: WHOLE[:128] + bytes(64) + WHOLE[128:]}, 3, 128),
        ({LOG: WHOLE[:128] + WHOLE[256:]}, 2, 128),
        ({LOG: WHOLE[:128] + task_log([(S, 1, 1, 90), (E, 1, 1, 80)], 2)}, 1, 192),
        ({LOG: WHOLE[:192], LOG[:-1] + "2": WHOLE[320:]}, 1, None),
        ({LOG: WHOLE[:150], LOG[:-1] + "1": WHOLE[256:]}, 2, 128),
        ({LOG: WHOLE[:256], LOG + ".done": "filesize:384\n"}, 2, 256),
        ({LOG: WHOLE[:192], LOG + ".done": "filesize:999", LOG[:-1] + "1": WHOLE[320:]}, 1, 192),
        ({LOG: WHOLE[:128], LOG[:-1] + "1": WHOLE[250:]}, 2, 0),
    ],
    ids="cut,zeros,gap,reversed,missing slice,cut slice,short,short then more,headless".split(","),
)
def test_damage_keeps_what_is_whole(tmp_path, files, count, position):
    report = read(tmp_path, {NAMES: "A 1 1 1\n", **files}, status=3)
    assert totals(report) == {"A": (count, count * 100)}
    (error,) = report.errors()
    assert position is None or str(position) in str(error["position"])


@pytest.mark.parametrize("block", [7, 1 << 18])
@pytest.mark.parametrize("shift", [1, 3, 40, 63])
def test_a_slice_after_a_gap_may_begin_within_a_record(tmp_path, shift, block):
    log = task_log(in_turn(*[(1, 1)] * 5, *[(1, 2)] * 5))
    names = task_record("A", 1, 1) + task_record("lost", 1, 3) + task_record("B", 1, 2)
    files = {
        LOG: log[:256],
        LOG[:-1] + "2": log[768 - shift : 900],
        LOG[:-1] + "3": log[900:],
        BINARY_NAMES: names[:256],
        BINARY_NAMES[:-1] + "2": names[512 - shift :],
    }
    report = read(tmp_path, files, status=3, env={"MSPROF_BLOCK_BYTES": block})
    assert totals(report) == {"A": (2, 200), "B": (4, 400)}
    assert sum("begins within a record" in row["message"] for row in report.errors()) == 2


def test_lines_that_a_gap_has_cut_name_no_task(tmp_path):
    files = {
        LOG: task_log(in_turn((1, 1), (1, 2), (1, 3), (1, 4))),
        NAMES: "Default/A 1 1 1\nDefault/OfStream12 1 2 1",
        NAMES[:-1] + "2": "ault/C 1 3 1\nDefault/D-op4 1 4 1\n",
        NAMES.replace("task", "graph"): "op_name:Default/D-op4 op_type:Con",
    }
    report = read(tmp_path, files, status=3)
    assert totals(report) == {"Default/A": (1, 100), "Default/D-op4": (1, 100)}
    assert report.one("operators", name="Default/D-op4")["type"] == "D"
    assert len(report.errors()) == 4


def test_text_log_in_any_spacing_and_with_damaged_lines(tmp_path):
    lines = [
        "Task log of 2024-05-06",
        "Stxrt of task  0    0        0         1_1      5               1",
        "End\u00a0of\u00a0task\u00a00\u00a00\u00a00\u00a01_1\u00a0123456789\u00a01",
        "Start of task 1 0 0 1_1 10 1",
        "End of task\t2\t0\t0\t1_1\t30\t1",
        "Block PMU      3    0        0         1_1      None            1",
        "Start of task  4    0        0         25000    123456789123456789 12",
        "End of task    5    0        0                      25000    123456789123456799 12",
        "Start of task  6    0        0         25000    123456789123456800 12",
        "End of task    7    0        0         25000    123456789123456801 1",
    ]
    files = {"output_format_data_hwts_0.txt": "\n".join(lines), NAMES: "A 1 1 1\nB 1 25000 3\n"}
    report = read(tmp_path, files, status=3)
    assert totals(report) == {"A": (1, 200), "B": (1, 100)}
    assert report.total("diagnostics", "count", severity="error") == 3


def test_recorded_tick_rate(tmp_path):
    info = '{"DeviceInfo": [{"hwts_frequency": "50"}]}'
    report = read(tmp_path, {LOG: WHOLE, NAMES: "A 1 1 1\n", "info.json.0": info})
    assert totals(report) == {"A": (3, 600)}


@pytest.mark.parametrize("ending, origin, errors", [("00\n", "5000", 0), ("", "0", 1)])
def test_a_clock_reading_that_may_be_cut_ties_nothing(tmp_path, ending, origin, errors):
    clocks = {
        "host_start.log.0": "[Device0]\nclock_monotonic_raw: 6000\n",
        "dev_start.log.0": "cntvct: 1" + ending,
    }
    report = read(tmp_path, {LOG: WHOLE, NAMES: "A 1 1 1\n", **clocks}, status=3 if errors else 0)
    assert report.one("captures")["origin_ns"] == origin
    assert len(report["diagnostics"]) == errors


def test_two_runs_are_two_captures_and_stored_files_count_once(tmp_path):
    files = {"output_timeline_data_0.txt": "op_name,stream_id,start_time(ms),duration(ms)\nA,1,5,2"}
    for job in ("PROF_1_a", "PROF_1_b"):
        files[f"{job}/device_10/data/hwts.data.10.slice_0"] = WHOLE
    report = read(tmp_path, files)
    assert [(row["rank"], row["device"]) for row in report["captures"]] == [(0, 10), (0, 10)]
    assert report.one("operators")["capture"] == 1


def test_container_names_and_devices_in_numeric_order(tmp_path):
    files = {}
    for device, job in ((10, "JOBA"), (2, "JOBB")):
        files[f"{job}/hwts.data.{device}.slice_0"] = WHOLE
        name = f"Framework.host.vm.task_desc_info.{device}.{job}.slice_0"
        files[f"container/{device}/data/{name}"] = f"op{device} 1 1 1\n"
    report = read(tmp_path, files)
    assert [(row["rank"], row["name"]) for row in report["operators"]] == [(2, "op2"), (10, "op10")]


def test_processed_files_alone_give_their_devices_in_numeric_order(tmp_path):
    for device in (10, 0, 2):
        steps = "step_num,start_point,end_point,fp_point\n1,0,90,10\n"
        (tmp_path / f"step_trace_raw_{device}_detail_time.csv").write_text(steps)
        (tmp_path / f"ascend_timeline_display_{device}.json").write_text("[]")
    report = analyse(tmp_path, "--plugins", "step-trace")
    found = [(row["device"], row["backend"]) for row in report["captures"]]
    assert found == [(0, "ascend"), (2, "ascend"), (10, "ascend")]


def test_type_shares_follow_total_time(tmp_path):
    text = "op_type,execution_time,execution_frequency,percent\nAdd,1.0,9,50\nMul,1.0,1,50\n"
    report = read(tmp_path, {"pynative_op_intermediate_0_type.csv": text})
    assert [row["share"] for row in report["operator_types"]] == [0.9, 0.1]


def test_means_without_counts_leave_the_count_unknown(tmp_path):
    text = "op_name compute_time(ms) stream_id\n--- ---\nmy net/A 5e-05  3\ntotal op  5e-05 0\n"
    row = read(tmp_path, {"output_op_compute_time_0.txt": text}).one("operators")
    assert (row["name"], row["count"], row["mean_ns"]) == ("my net/A", None, 50)


def test_only_trailing_zero_dimensions_are_padding(tmp_path):
    tensors = struct.pack("<HHI8xIIB3x6I204x", 0x5A5A, 24, 0, 1, 2, 1, 0, 204, 243, 4, 0, 3)
    (tmp_path / BINARY_NAMES).write_bytes(task_record("A", 1, 2))
    (tmp_path / "Framework.tensor_data_info.0.slice_0").write_bytes(tensors)
    row = analyse(tmp_path, "--plugins", "op-shapes").one("operator_shapes")
    fields = (row["input_shapes"], row["input_formats"], row["input_data_types"])
    assert fields == ("4,0,3", "NCHW", "FLOAT32")


def test_an_export_does_not_count_damage_again(tmp_path):
    plain = read(tmp_path / "in", {LOG: WHOLE + bytes(70), NAMES: "A 1 1 1\n"}, status=3)
    exported = read(tmp_path / "in", {}, "--export", "mindspore", "-o", tmp_path / "out", status=3)
    assert exported["diagnostics"] == plain["diagnostics"]
