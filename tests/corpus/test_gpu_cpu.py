"""Real captures of MindSpore's GPU and CPU back ends."""

import json

import pytest
from support.host import analyse, sql

STORED = "gpu-op-type,gpu-op-info,gpu-cuda-activity"


def figures(corpus, name):
    return json.loads((corpus / name / "expected" / "key-figures.json").read_text())


def micros(value):
    """MindInsight rounds to the nanosecond, and the files keep six digits."""
    return pytest.approx(value * 1000, rel=1e-5, abs=1)


@pytest.fixture(scope="module")
def gpu(corpus):
    return corpus / "gpu-mindbnb" / "input"


@pytest.mark.parametrize("plugins", ["gpu-op-type", "gpu-op-info", "gpu-events", "gpu-*"])
def test_gpu_types_equal_mindinsight(corpus, gpu, plugins):
    expected = figures(corpus, "gpu-mindbnb")["original"]["gpu_op_type"]
    rows = analyse(gpu, "--plugins", plugins)["operator_types"]
    assert len(rows) == expected["rows"]
    assert sum(row["count"] for row in rows) == expected["sums"]["execution_frequency"]
    for row, (name, total, count, percent, mean) in zip(rows, expected["top3_by_total_time"]):
        assert (row["type"], row["side"], row["count"]) == (name, "device", count)
        assert (row["total_ns"], row["mean_ns"]) == (micros(total), micros(mean))
        assert row["share"] == pytest.approx(percent / 100, abs=1e-5)


@pytest.mark.parametrize("plugins", ["gpu-op-info", "gpu-*"])
def test_gpu_operators_carry_every_column(corpus, gpu, plugins):
    expected = figures(corpus, "gpu-mindbnb")["original"]["gpu_op_info"]
    rows = analyse(gpu, "--plugins", plugins)["operators"]
    assert len(rows) == expected["rows"]
    assert sum(r["activity_count"] for r in rows) == expected["sums"]["cuda_activity_call_count"]
    for row, original in zip(rows, expected["top3_by_op_total_time"]):
        _, kind, short, name, count, total, mean, share, busy, calls = original
        assert (row["type"], row["short_name"], row["name"]) == (kind, short, name)
        assert (row["count"], row["activity_count"]) == (count, calls)
        assert (row["total_ns"], row["mean_ns"]) == (micros(total), micros(mean))
        assert row["activity_ns"] == micros(busy)
        assert row["share"] == pytest.approx(share, abs=1e-5)


def test_stored_kernels_carry_every_column(corpus, gpu):
    expected = figures(corpus, "gpu-mindbnb")["original"]["gpu_cuda_activity"]
    report = analyse(gpu, "--plugins", STORED)
    assert len(report["kernels"]) == expected["rows"]
    assert report.total("kernels", "count") == expected["sums"]["occurrences"]
    for row, original in zip(report["kernels"], expected["top3_by_total_duration"]):
        columns = ["name", "launch_call", "operator", "stream", "block", "grid", "count"]
        original[3] = int(original[3])
        assert [row[column] for column in columns] == original[:7]
        times = [row[column] for column in ("total_ns", "mean_ns", "max_ns", "min_ns")]
        assert times == [micros(value) for value in original[7:]]


def test_each_kernel_is_under_the_operator_that_launched_it(corpus, gpu):
    expected = figures(corpus, "gpu-mindbnb")["recomputed_from_timestamp_files"]
    report = analyse(gpu)
    shared = [row for row in report["kernels"] if row["name"].startswith("kgetColRowStats")]
    launches = {row["operator"]: row["count"] for row in shared}
    assert launches == expected["kgetColRowStats_launches_per_op"]
    assert {(r["block"], r["launch_call"]) for r in shared} == {("64,1,1", "cuLaunchKernel")}
    assert report.total("kernels", "count") == expected["kernel_launches"]
    assert report.total("kernels", "total_ns") == round(expected["kernel_time_us"] * 1000)
    assert report.total("operators", "count") == expected["op_executions"]
    assert report.total("operators", "total_ns") == round(expected["op_time_us"] * 1000)
    assert report.one("captures", backend="gpu")["origin_ns"] == expected["first_op_start_ns"]
    assert report.one("breakdown", step=None)["compute_ns"] == report.total("kernels", "total_ns")
    assert "steps" not in report or report["steps"] == []
    assert [row for row in report["diagnostics"] if row["severity"] != "note"] == []


def test_gpu_lanes_are_named_and_times_exact(corpus, gpu):
    expected = figures(corpus, "gpu-mindbnb")["recomputed_from_timestamp_files"]
    rows = sql(gpu, "select lane, kind, start_ns from spans", "--plugins", "gpu-events")
    for stream, count in expected["launches_per_stream"].items():
        assert [r["kind"] for r in rows if r["lane"] == f"stream {stream}"] == ["compute"] * count
    lines = (gpu / "activity_execute_timestamp_0.txt").read_text().splitlines()
    starts = [int(line.split(";")[-2]) - int(expected["first_op_start_ns"]) for line in lines]
    assert sorted(r["start_ns"] for r in rows if r["kind"] != "host") == sorted(starts)


def test_host_phases_equal_mindspores_own_timeline(gpu):
    report = analyse(gpu, "--plugins", "host-info")
    events = json.loads((gpu / "host_info" / "timeline_0.json").read_text())
    timed = [event for event in events if event.get("ph") == "X"]
    assert report.total("host_phases", "count") == len(timed)
    assert report.total("host_phases", "total_ns") == sum(event["dur"] for event in timed) * 1000
    assert report.one("host_phases", event="DeviceInit")["peak_memory_bytes"] == 2414468 * 1024


def test_dynamic_shapes_add_up_to_the_files_own_totals(corpus):
    folder = corpus / "minddata-fixture" / "input"
    stored = json.loads((folder / "dynamic_shape_info_0.json").read_text())
    for table, column, key in [
        ("dynamic_operators", "type", "operator_type"),
        ("dynamic_kernels", "name", "kernel_type"),
    ]:
        text = f"select step, {column} k, sum(duration_ns) t, count(*) n from {table} group by 1, 2"
        assert {(r["step"], r["k"]): (r["t"], r["n"]) for r in sql(folder, text)} == {
            (int(step), name): (round(values[0] * 1000), values[1])
            for step, names in stored[key].items()
            for name, values in names.items()
        }
    text = "select distinct input_shapes from dynamic_operators where type = 'Add'"
    assert sql(folder, text) == [{"input_shapes": "[32, 1];[32, 1]"}]


@pytest.mark.parametrize("names", ["cpu_op_*", "cpu_op_*.csv"])
def test_cpu_operators_equal_mindinsight(corpus, tmp_path, names):
    for file in (corpus / "cpu-linear" / "input").glob(names):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    expected = figures(corpus, "cpu-linear")["original"]
    report = analyse(tmp_path)
    assert report.one("captures", backend="cpu")["device"] == 0
    assert len(report["operators"]) == expected["cpu_op_info"]["rows"]
    assert len(report["operator_types"]) == expected["cpu_op_type"]["rows"]
    for row, original in zip(report["operators"], expected["cpu_op_info"]["top3_by_op_total_time"]):
        _, kind, short, name, count, total, mean, share, _ = original
        assert (row["type"], row["short_name"], row["name"]) == (kind, short, name)
        assert (row["side"], row["count"], row["subgraph"]) == ("host", count, name.split("/")[0])
        assert (row["total_ns"], row["mean_ns"]) == (micros(total), micros(mean))
        assert row["share"] == pytest.approx(share, abs=1e-5)
    types = expected["cpu_op_type"]["top3_by_total_compute_time"]
    for row, (kind, count, per_step, total, _, _) in zip(report["operator_types"], types):
        assert (row["type"], row["count"], row["count_per_step"]) == (kind, count, per_step)
        assert row["total_ns"] == micros(total)


def test_cpu_events_are_exact(corpus):
    expected = figures(corpus, "cpu-linear")["recomputed_from_timestamp_file"]
    text = "select kind, count(*) n, sum(duration_ns) t from spans group by kind"
    assert sql(corpus / "cpu-linear" / "input", text) == [
        {"kind": "host", "n": expected["op_executions"], "t": round(expected["op_time_ms"] * 1e6)}
    ]
