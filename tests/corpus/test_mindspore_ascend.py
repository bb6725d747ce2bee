"""Real Ascend captures, against what MindSpore's own parsers made of them."""

import csv
import json

import pytest
from support.host import analyse, run, sql


@pytest.mark.parametrize(
    "capture, source, expected",
    [
        ("ascend-job3", "", "[os]*_1*.*"),
        ("ascend-run2", "", "*.txt"),
        ("ascend-pynative", "", "*.txt"),
        ("ascend-aicpu", "text-one-clock", "*.txt"),
        ("ascend-aicpu", "text-two-clocks", "*.txt"),
        ("ascend-small", "JOB1", "step*"),
    ],
)
def test_export_has_the_original_bytes(corpus, tmp_path, capture, source, expected):
    run(corpus / capture / "input" / source, "--export", "mindspore", "-o", tmp_path)
    files = list((corpus / capture / "expected" / source).glob(expected))
    assert files
    for file in files:
        (written,) = tmp_path.glob(f"mindspore/*/{file.name}")
        assert written.read_bytes() == file.read_bytes(), file.name


def test_raw_capture(corpus):
    report = analyse(corpus / "ascend-job3/input")
    lines = (corpus / "ascend-job3/expected/output_op_compute_time_1.txt").read_text().splitlines()
    assert {row["name"]: (row["count"], row["total_ns"]) for row in report["operators"]} == {
        name: (int(count), round(float(mean) * int(count) * 1e6))
        for name, mean, _, count in map(str.split, lines[3:-1])
    }
    assert report.total("operators", "total_ns") == 1_771_382_850
    counters = ["records", "named_tasks", "unnamed_tasks", "unfinished_tasks", "minimum_tick"]
    values = [report.counter(name, plugin="ascend-hwts") for name in counters]
    assert values == [62_847, 2_817, 28_568, 77, 43_806_841_592]
    summary = report.one("step_summary")
    assert (len(report["steps"]), round(summary["mean_ns"] / 1e6, 4)) == (322, 205.3809)
    assert round(summary["tail_share"], 4) == 0.4242
    unnamed = report.one("aicpu_operators", name=None)
    assert (unnamed["count"], unnamed["total_ns"]) == (323, 324_140_000)


def test_starts_are_exact(corpus):
    text = "select start_ns from spans where kind = 'compute' order by 1 limit 2"
    first, second = sql(corpus / "ascend-job3/input", text, "--plugins", "ascend-hwts")
    assert second["start_ns"] - first["start_ns"] == 2770


def test_processed_capture(corpus):
    report = analyse(corpus / "ascend-run2/input")
    assert (len(report["operators"]), report.total("operators", "count")) == (105, 107)
    assert report.total("operators", "total_ns") == 23_137_320
    assert report.total("aicpu_operators", "total_ns") == 9_694_000
    assert [row["queue_size"] for row in report["input_waits"]] == [3, 2, 1]
    assert report.one("step_summary")["mean_ns"] == 23_709_050
    # The file says UINT8, UNKNOWN and END.
    shapes = {row["name"].rsplit("/")[-1]: row for row in report["operator_shapes"]}
    assert shapes["OneHot-op3"]["input_data_types"] == "INT32;FLOAT32;FLOAT32"
    assert any(row["output_data_types"] == "FLOAT16" for row in shapes.values())


def test_both_kinds_of_core_add_up_in_one_unit(corpus):
    # The capture's own timeline summary adds microseconds to milliseconds, and says 23147.014.
    tables = "select total_ns from operators union all select total_ns from aicpu_operators"
    (row,) = sql(corpus / "ascend-run2/input", f"select sum(total_ns) as ns from ({tables})")
    assert row["ns"] == 32_831_320


def test_pynative_capture(corpus):
    report = analyse(corpus / "ascend-pynative/input")
    capture = report.one("captures")
    assert (capture["device"], capture["rank"]) == (6, 0)
    assert [row["wait_ns"] for row in report["input_waits"]] == [116_496_000, 1000, 1000, 0]
    assert (len(report["operators"]), report.total("operators", "total_ns")) == (18, 123_221_000)
    assert round(report.one("operator_types", type="GetNext")["share"], 3) == 0.96
    assert report.total("aicpu_operators", "total_ns") == 120_353_000
    # The first wait lies within the first GetNext, which the host timed.
    wait = int(capture["origin_ns"]) + report["input_waits"][0]["start_ns"]
    assert 0 < wait - 1_804_868_923_104_000 < 2_000_000
    assert "localhost" not in report.text


def test_binary_aicpu_tasks(corpus):
    report = analyse(corpus / "ascend-aicpu/input/binary")
    assert report.total("aicpu_operators", "count") == 40
    assert report.total("aicpu_operators", "total_ns") == 68_573_000


@pytest.mark.parametrize(
    "capture, source",
    [("ascend-framework-binary", ""), ("ascend-job3", ""), ("ascend-small", "JOB4")],
)
def test_tensors(corpus, capture, source):
    (file,) = (corpus / capture / "expected" / source).glob("framework_raw_*.csv")
    expected = []
    for row in csv.DictReader(file.read_text().splitlines()):
        for key, tensor in json.loads(row["op_info"]).items():
            shape = str(tensor["shape"]).strip("[]").replace(" ", "") or "()"
            data_type = tensor["data_type"].removeprefix("NUMBER_TYPE_")
            expected.append((row["full_op_name"], key, shape, tensor["format"], data_type))
    text = "select name, direction || '_' || position, shape, format, data_type"
    rows = sql(corpus / capture / "input" / source, text + " from operator_tensors")
    assert sorted(tuple(row.values()) for row in rows) == sorted(expected)


def test_small_samples(corpus):
    report = analyse(corpus / "ascend-small/input")
    assert sum(row["share"] for row in report["operator_types"]) == pytest.approx(1)
    assert [row["total_ns"] for row in report.rows("steps", rank=6)] == [33_542_470, 33_651_430]
    assert report.one("run_info", key="world_size")["value"] == "2"
    assert len(report.rows("operator_shapes", name="Default/Cast-op6")) == 3


def test_stored_steps_of_a_cluster(corpus):
    report = analyse(corpus / "cluster-pipeline-4rank/input", "--plugins", "step-trace")
    assert [len(report.rows("steps", rank=rank)) for rank in range(4)] == [5] * 4
    assert report.one("steps", rank=0, step=1)["total_ns"] == 178_186_600


def test_gpu_shapes_and_settings(corpus):
    folder = corpus / "gpu-mindbnb/input"
    report = analyse(folder, "--plugins", "op-shapes,run-info,step-trace")
    executions = len((folder / "gpu_framework_0.txt").read_text().splitlines())
    assert report.total("operator_shapes", "count") == executions
    assert report.one("operator_shapes", name="MatMul-op0")["input_shapes"] == "32,8192;8192,16"
    assert report.one("run_info", key="ms_version")["value"] == "2.2.14"
