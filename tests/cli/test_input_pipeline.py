"""MindData's tables, and the verdict on them."""

import json

import pytest
from support.host import analyse, sql
from synthetic.gpu import write_lines
from synthetic.minddata import random_fills, write_device_queue, write_host_queue, write_pipeline

FULL, EMPTY = [16, 16, 16], [0, 0, 0]


def read(folder, *args, **options):
    return analyse(folder, "--plugins", "input-pipeline,gpu-minddata", *args, **options)


def verdict(folder, *args):
    return read(folder, *args).one("findings", rule="input-pipeline")


def write_cpu_use(folder, stamps, idle, **more):
    document = {"time_stamp": stamps, "device_info": {"idle_utilization": idle}, **more}
    (folder / "minddata_cpu_utilization_0.json").write_text(json.dumps(document))


@pytest.mark.parametrize(
    "stages, blamed",
    [
        ([("BatchOp", EMPTY), ("GeneratorOp", FULL)], "BatchOp (stage 0)"),
        ([("BatchOp", EMPTY), ("GeneratorOp", EMPTY)], "GeneratorOp (stage 1)"),
        (
            [("Sink", None), ("BatchOp", [8, 8]), ("MapOp", [2, 2]), ("Source", [15, 15])],
            "MapOp (stage 2)",
        ),
        ([("BatchOp", EMPTY), ("RepeatOp", None), ("Source", EMPTY)], "Source (stage 2)"),
    ],
)
def test_the_bottleneck_runs_low_while_its_inputs_do_not(tmp_path, stages, blamed):
    write_pipeline(tmp_path, stages)
    finding = verdict(tmp_path)
    assert finding["summary"].endswith(f"its bottleneck is {blamed}")
    assert finding["severity"] == "low" and blamed in finding["advice"]


def test_a_low_queue_upstream_of_a_full_one_is_harmless(tmp_path):
    write_pipeline(tmp_path, [("BatchOp", FULL), ("GeneratorOp", EMPTY)])
    assert verdict(tmp_path)["summary"].endswith("healthy")


@pytest.mark.parametrize("fills, capacity", [([], 16), ([0], 16), (EMPTY, 0)])
def test_nothing_is_blamed_without_enough_samples(tmp_path, fills, capacity):
    write_pipeline(tmp_path, [("BatchOp", EMPTY), ("GeneratorOp", fills)], capacity)
    report = read(tmp_path)
    assert "too few samples" in report.one("findings", severity="info")["summary"]
    assert report.one("input_stages", stage=1)["share"] == (0 if fills == [0] else None)


def test_stages_that_feed_each_other_end_the_search(tmp_path):
    queue = {"output_queue": {"length": 4, "size": EMPTY}}
    stages = [{"op_id": i, "children": [1 - i, 7], "metrics": queue} for i in (0, 1)]
    (tmp_path / "pipeline_profiling_0.json").write_text(json.dumps({"op_info": stages}))
    assert verdict(tmp_path)["severity"] == "info"


@pytest.mark.parametrize("host", [[16, 16], [0, 3]])
def test_an_empty_first_batch_is_warm_up(tmp_path, host):
    write_host_queue(tmp_path, host)
    write_device_queue(tmp_path, [0, 2])
    write_pipeline(tmp_path, [("BatchOp", EMPTY)])
    finding = verdict(tmp_path)
    assert (finding["severity"], finding["summary"]) == ("info", "The input pipeline is healthy")


def test_starved_queues_name_the_stage_and_the_time_lost(tmp_path):
    write_host_queue(tmp_path, [0] * 20)
    write_device_queue(tmp_path, [0] * 20)
    write_pipeline(tmp_path, [("BatchOp", EMPTY), ("MapOp", EMPTY), ("Source", FULL)])
    finding = verdict(tmp_path)
    assert (finding["severity"], finding["recoverable_ns"]) == ("high", 19 * 3_000_000)
    assert "MapOp" in finding["summary"] and "num_parallel_workers" in finding["advice"]
    write_cpu_use(tmp_path, [20, 30], [0, 5])
    assert "more workers will not help" in verdict(tmp_path)["advice"]


def test_feed_mode_waits_are_lost_time_and_the_threshold_is_an_option(tmp_path):
    write_host_queue(tmp_path, [4, 0] * 10, "dataset_iterator_profiling_0.txt")
    finding = verdict(tmp_path)
    assert (finding["severity"], finding["recoverable_ns"]) == ("medium", 10 * 7_000_000)
    assert verdict(tmp_path, "--set", "input-pipeline.host_empty_share=0.6")["severity"] == "info"


def test_a_full_host_queue_over_an_empty_device_queue_blames_the_transfer(tmp_path):
    write_host_queue(tmp_path, [16] * 20)
    write_device_queue(tmp_path, [1, 0] * 10)
    report = read(tmp_path)
    assert "transfer" in report.one("findings", recoverable_ns=30_000_000)["summary"]
    assert [row["wait_ns"] for row in report["input_waits"]] == [1_000, 3_000_000] * 10
    assert report["input_waits"][1]["start_ns"] == 10_000_000


def test_empty_queue_files_are_no_data(tmp_path):
    write_host_queue(tmp_path, [])
    write_device_queue(tmp_path, [])
    report = read(tmp_path)
    assert "too few samples" in report.one("findings", severity="info")["summary"]
    assert "input_queues" not in report or report["input_queues"] == []


def test_a_long_queue_file_is_exact(tmp_path):
    fills = random_fills(30_000)
    write_host_queue(tmp_path, fills)
    queue = read(tmp_path).one("input_queues", capacity=16, batches=len(fills))
    assert (queue["empty"], queue["full"]) == (fills.count(0), fills.count(16))
    assert queue["mean_fill"] == pytest.approx(sum(fills) / len(fills))
    text = "select count(*) n, sum(wait_ns) t from input_batches where queue_size = 0"
    assert sql(tmp_path, text) == [{"n": fills.count(0), "t": fills.count(0) * 7_000_000}]


def test_damaged_queue_lines_are_counted(tmp_path):
    text = "1 16 1 12\n1 16 x 3\n2 0 3 3\n1 16 4 -1\n1 16 5 14\n1 16 6 1"
    (tmp_path / "device_queue_profiling_0.txt").write_text(text)
    write_lines(tmp_path / "minddata_getnext_profiling_0.txt", ["GetNext 9 5 1", "GetNext 9 12 1"])
    report = read(tmp_path, status=3)
    assert report.one("input_queues", queue="host", batches=2)["mean_fill"] == 13
    assert report.one("input_waits")["wait_ns"] == 3
    assert sum(row["count"] for row in report.errors()) == 5


@pytest.mark.parametrize("left", ['{"op_info": [{"op_id": 0', ""])
def test_a_cut_pipeline_file_is_an_error_and_the_queues_survive(tmp_path, left):
    write_host_queue(tmp_path, FULL)
    (tmp_path / "pipeline_profiling_0.json").write_text(left)
    assert read(tmp_path, status=3).one("input_queues")["full"] == 3


def test_the_first_cpu_sample_is_a_placeholder(tmp_path):
    write_cpu_use(tmp_path, [5], [0])
    assert "busy" not in verdict(tmp_path)["evidence"]


@pytest.mark.parametrize("idle", [[0, 80, 60], [80, 60], [0, 80, 60, 10]])
@pytest.mark.parametrize("batches", [[], [16, 16]])
def test_cpu_samples_line_up_with_their_stamps(tmp_path, idle, batches):
    write_cpu_use(tmp_path, [10, 20, 30], idle)
    write_host_queue(tmp_path, batches)
    assert read(tmp_path).one("input_resources", samples=2)["mean"] == pytest.approx(0.7)
    assert sql(tmp_path, "select batch, value from input_samples") == [
        {"batch": 1 if batches else None, "value": 0.8},
        {"batch": 2 if batches else None, "value": 0.6},
    ]


def test_cpu_use_by_stage_is_in_cores(tmp_path):
    stages = [{"op_id": i, "metrics": {"user_utilization": [0, 350]}} for i in (-1, 2)]
    write_cpu_use(tmp_path, [10, 20], [], op_info=stages)
    assert read(tmp_path).one("input_resources", stage=2, metric="user_cores")["mean"] == 3.5
