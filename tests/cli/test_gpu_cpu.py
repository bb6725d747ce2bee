"""MindSpore's GPU and CPU files: stored totals, events and host phases."""

import gzip
import os

import pytest
from support.host import analyse, sql
from synthetic import gpu
from synthetic.gpu import Shape, write_lines

OPERATORS = "gpu_op_execute_timestamp_0.txt"
KERNELS = "activity_execute_timestamp_0.txt"


def totals(rows, *key):
    return {
        tuple(row[k] for k in key) if key else row["name"]: [row["count"], row["total_ns"]]
        for row in rows
    }


def events(folder, operators, kernels, **options):
    write_lines(folder / OPERATORS, operators)
    write_lines(folder / KERNELS, kernels)
    return analyse(folder, "--plugins", "gpu-events", **options)


def launchers(report):
    return {row["name"]: row["operator"] for row in report["kernels"]}


@pytest.mark.parametrize(
    "plugin, table",
    [
        ("gpu-op-type", "operator_types"),
        ("gpu-op-info", "operators"),
        ("gpu-cuda-activity", "kernels"),
    ],
)
def test_stored_totals_in_exponent_form(tmp_path, plugin, table):
    answer = gpu.write_gpu_tables(tmp_path, Shape(steps=50_000))
    assert "e+06" in (tmp_path / "gpu_op_detail_info_0.csv").read_text()
    report = analyse(tmp_path, "--plugins", plugin)
    found = [len(report[table]), report.total(table, "count"), report.total(table, "total_ns")]
    assert found == answer[table]


def test_columns_are_found_by_header(tmp_path):
    lines = ["Totals", "", "Total_Time(us);note;OP_TYPE;type occurrences", "2,5;x;Add;2"]
    write_lines(tmp_path / "gpu_op_type_info_0.csv", lines)
    row = analyse(tmp_path).one("operator_types")
    assert (row["type"], row["count"], row["total_ns"], row["mean_ns"]) == ("Add", 2, 2500, 1250)


def test_empty_file_blank_line_and_comma_in_a_bare_name(tmp_path):
    row = "Device,Add,Add-op1,Default/a,b-Cell/Add-op1,2,10,5,1,4,2"
    write_lines(tmp_path / "gpu_op_detail_info_0.csv", [gpu.OPERATORS_HEADER, row, ""])
    write_lines(tmp_path / "gpu_activity_data_0.csv", [])
    report = analyse(tmp_path)
    assert totals(report["operators"]) == {"Default/a,b-Cell/Add-op1": [2, 10_000]}
    assert report.one("diagnostics", severity="warning")["file"] == "gpu_activity_data_0.csv"
    os.mkfifo(tmp_path / "gpu_op_type_info_0.csv")
    assert [row["file"] for row in analyse(tmp_path, status=3).errors()] == [
        "gpu_op_type_info_0.csv"
    ]


@pytest.mark.parametrize("name", ["const*, void*)", 'f<"x">(int, int)'])
def test_kernel_names_need_not_be_balanced_or_escaped(tmp_path, name):
    row = f'"{name}",cuLaunchKernel,Default/a,b/Add-op1,7,"1,1,1","2,1,1",1,3,3,3,3'
    write_lines(tmp_path / "gpu_activity_data_0.csv", [gpu.KERNELS_HEADER, row])
    kernel = analyse(tmp_path).one("kernels", name=name)
    assert (kernel["operator"], kernel["grid"]) == ("Default/a,b/Add-op1", "2,1,1")


def test_nan_and_inf_are_unknown_with_a_warning(tmp_path):
    write_lines(
        tmp_path / "gpu_op_type_info_0.csv", [gpu.TYPES_HEADER, "Add,1,0,-nan,0", "Mul,1,inf,0,inf"]
    )
    report = analyse(tmp_path)
    assert report.one("operator_types", type="Add")["share"] is None
    assert report.one("operator_types", type="Mul")["total_ns"] is None
    assert {row["severity"] for row in report["diagnostics"]} == {"warning"}


def test_a_spreadsheets_sum_and_impossible_totals_are_not_types(tmp_path):
    rows = ["Add,1,2,1,2", "Mul,1,-2,0,2", "Sub,1,1e+13,0,2", "Total,1,2,1,2"]
    write_lines(tmp_path / "gpu_op_type_info_0.csv", [gpu.TYPES_HEADER, *rows])
    report = analyse(tmp_path, status=3)
    assert report.one("operator_types")["type"] == "Add"
    assert report.one("diagnostics", severity="error")["count"] == 2


def test_devices_come_from_the_data_files_in_numeric_order(tmp_path):
    for device in (10, 0, 2):
        gpu.write_gpu_tables(tmp_path, device=device)
    assert [row["device"] for row in analyse(tmp_path)["captures"]] == [0, 2, 10]


@pytest.mark.parametrize("shuffled", [False, True])
def test_events_over_many_batches_and_threads(tmp_path, shuffled):
    answer = gpu.write_gpu_events(tmp_path, Shape(steps=900, operators=50, shuffled=shuffled))
    report = analyse(tmp_path, "--plugins", "gpu-events", "-j", 1)
    assert totals(report.rows("operators", side="device")) == answer.operators
    assert totals(report["kernels"], "name", "operator") == answer.kernels
    assert analyse(tmp_path, "--plugins", "gpu-events", "-j", 3).text == report.text


def test_gzip_and_crlf_change_nothing(tmp_path):
    answer = gpu.write_gpu_events(tmp_path)
    for name in (OPERATORS, KERNELS):
        text = (tmp_path / name).read_bytes().replace(b"\n", b"\r\n\r\n")
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf" + text))
        (tmp_path / name).unlink()
    assert totals(analyse(tmp_path)["kernels"], "name", "operator") == answer.kernels


def test_kernel_belongs_to_the_latest_operator_that_started_before_it(tmp_path):
    report = events(
        tmp_path,
        ["a;b/A-op1;GpuOps;1000,1 9000000000,1 ", "B-op2;Ops;5000,1e+06 "],
        ["early;7;999;1", "tied;7;1000;1", "late;7;4999;1", "x;y;7;5001;1", "last;7;9900000000;1"],
    )
    assert launchers(report) == {
        "early": None,
        "tied": "a;b/A-op1",
        "late": "a;b/A-op1",
        "x;y": "B-op2",
        "last": "a;b/A-op1",
    }
    assert report.one("operators", name="B-op2")["total_ns"] == 10**9


def test_only_kernels_are_device_work_and_nccl_is_communication(tmp_path):
    events(
        tmp_path,
        ["Default/AllReduce-op1;GpuOps;1000,9 "],
        ["ncclKernel_AllReduce_RING_LL_Sum_float;9;2000;3", "scale;7;6000;1"],
    )
    rows = sql(tmp_path, "select kind, type, correlation from spans order by start_ns")
    assert [list(row.values()) for row in rows] == [
        ["host", "AllReduce", None],
        ["communication", "all_reduce", None],
        ["compute", "AllReduce", None],
    ]


def test_kernel_of_a_lost_execution_is_not_given_to_its_neighbour(tmp_path):
    report = events(
        tmp_path,
        ["A-op1;GpuOps;1000,2 ", "B-op2;GpuOps;1.7e18,2 5000,-1 6000 7000,1,2,3 9000,2 "],
        ["a;7;1500;1", "lost;7;5500;1", "b;7;9500;1", "broken;7;x;1"],
        status=3,
    )
    assert launchers(report) == {"a": "A-op1", "lost": None, "b": "B-op2"}
    assert {row["file"][-len(KERNELS) :]: row["count"] for row in report.errors()}[KERNELS] == 1
    assert sum(row["count"] for row in report.errors()) == 5


@pytest.mark.parametrize("name, table", [(OPERATORS, "operators"), (KERNELS, "kernels")])
def test_cut_file_keeps_only_whole_events(tmp_path, name, table):
    events(tmp_path, ["A-op1;GpuOps;10,125 20,125 "], ["k;7;11;125", "k;7;21;125"])
    whole = (tmp_path / name).read_bytes()
    for size in range(len(whole) - 9, len(whole) - 1):
        (tmp_path / name).write_bytes(whole[:size])
        report = analyse(tmp_path, "--plugins", "gpu-events", status=3)
        assert all(row["total_ns"] == 125_000 * row["count"] for row in report[table])


def test_stored_totals_reveal_a_cut_between_lines(tmp_path):
    gpu.write_gpu_tables(tmp_path)
    gpu.write_gpu_events(tmp_path)
    write_lines(tmp_path / OPERATORS, (tmp_path / OPERATORS).read_text().splitlines()[:-2])
    (error,) = analyse(tmp_path, "--plugins", "gpu-events", status=3).errors()
    assert error["count"] == 2 * Shape().steps


def test_cpu_events_join_the_gpus_clock(tmp_path):
    shape = Shape(steps=2, operators=4)
    gpu.write_gpu_events(tmp_path, shape, device=3)
    answer = gpu.write_cpu_events(tmp_path, shape)
    report = analyse(tmp_path)
    assert len(report["captures"]) == 1
    assert totals(report.rows("operators", side="host")) == answer.operators
    assert totals(report.rows("operators", side="device")) == answer.operators
    spans = sql(tmp_path, "select lane, start_ns from spans where kind = 'host' order by start_ns")
    on_host = [row for row in spans if row["lane"] != "GPU operators"]
    assert {row["lane"] for row in on_host} == {"thread 0", "thread 1"}
    assert [row["start_ns"] for row in on_host] == [row["start_ns"] for row in spans][::2]


def test_cpu_events_without_a_clock_are_counted_but_not_placed(tmp_path):
    gpu.write_gpu_events(tmp_path)
    answer = gpu.write_cpu_events(tmp_path)
    (tmp_path / "start_time_0.txt").unlink()
    assert totals(analyse(tmp_path).rows("operators", side="host")) == answer.operators
    assert sql(tmp_path, "select count(*) n from spans where lane like 'thread%'") == [{"n": 0}]


def test_early_cpu_headers(tmp_path):
    header = (
        "op_type,total_called_times,called_times(per-step),total_compute_time,"
        "compute_time(ms per-step),percent"
    )
    write_lines(tmp_path / "cpu_op_type_info_0.csv", [header, "Add,8,2,4,1,1"])
    header = (
        "op_side,op_type,op_name,full_op_name,op_occurrences,compute_time(ms),"
        "avg_execution_time(ms),total_proportion,subgraph,pid"
    )
    row = "Host,Add,Add-op1,Gradients/Add-op1,8,4,0.5,1,Default,77"
    write_lines(tmp_path / "cpu_op_detail_info_0.csv", [header, row])
    report = analyse(tmp_path)
    assert report.one("operator_types", side="host", count_per_step=2)["mean_ns"] == 500_000
    assert report.one("operators", subgraph="Gradients", pid=77)["total_ns"] == 4_000_000


@pytest.mark.parametrize("both_have_times", [True, False])
def test_host_phases_pair_within_a_thread_and_count_once(tmp_path, both_have_times):
    header = (
        "tid,pid,parent_pid,module_name,event,stage,level,start_end,custom_info,"
        "memory_usage(kB),time_stamp(us)"
    )
    marks = [(1, 0, 100), (2, 0, 110), (1, 0, 120), (1, 1, 125), (1, 1, 130), (2, 1, 150)]
    for name, kib in [("host_info_0.csv", 0), ("host_memory_0.csv", 3)]:
        scale = 1 if kib or both_have_times else 0
        rows = [
            f"{tid},9,8,GPU,Compile,Fuse,1,{end},a,b,{kib},{at * scale}" for tid, end, at in marks
        ]
        write_lines(tmp_path / "host_info" / name, [header, *rows])
    phase = analyse(tmp_path).one("host_phases", module="GPU", event="Compile", stage="Fuse")
    assert (phase["count"], phase["total_ns"], phase["max_ns"]) == (3, 75_000, 40_000)
    assert phase["peak_memory_bytes"] == 3072
