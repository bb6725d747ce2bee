"""The per-rank summaries of a pipeline-parallel job."""

import csv
import json

import pytest
from support.host import analyse


@pytest.fixture(scope="module")
def folder(corpus):
    return corpus / "cluster-pipeline-4rank"


@pytest.fixture(scope="module")
def original(folder):
    return json.loads((folder / "expected" / "key-figures.json").read_text())["original"]


@pytest.fixture(scope="module")
def report(folder):
    return analyse(folder / "input", "--plugins", "cluster-files")


def test_steps_equal_mindinsight_and_leave_out_the_means(original, report):
    for rank in range(4):
        steps = [row["step"] for row in report.rows("recorded_breakdown", rank=rank)]
        assert steps == list(range(1, int(original["average_step"]["total_step_num"]) + 1))
    columns = ["compute", "exposed_communication", "stage", "exposed_receive", "exposed_collective"]
    for expected in original["step_2_stage_2"]:
        row = report.one("recorded_breakdown", rank=expected["rank_id"], step=2)
        assert [row[f"{column}_ns"] for column in columns] == [
            round(ms * 1e6) for ms in expected["step_bottleneck_info"][1:]
        ]
        assert row["idle_ns"] is None


def test_stages_come_from_the_file_names(report):
    def values(key):
        return [row["value"] for row in report.rows("run_info", key=key)]

    assert values("world_size") == ["4"] * 4
    assert values("pipeline_stages") == ["2"] * 4
    assert values("pipeline_stage") == ["0", "0", "1", "1"]


@pytest.mark.parametrize("rank", range(4))
def test_links_add_up_to_the_steps_own_totals(folder, report, rank):
    with (folder / "input" / f"hccl_raw_{rank}.csv").open() as file:
        steps = [row for row in csv.DictReader(file) if row["step_num"] != "-"]
    costs = [link["SDMA"] for row in steps for link in json.loads(row["link_info"]).values()]
    assert report.total("links", "duration_ns", rank=rank) == round(sum(c[0] for c in costs) * 1e6)
    assert report.total("links", "size_bytes", rank=rank) == round(sum(c[1] for c in costs) * 1e3)
    assert [row["wait_ns"] for row in report.rows("communication_steps", rank=rank)] == [
        round(float(row["wait_cost"]) * 1e6) for row in steps
    ]


def test_links_join_global_ranks(report):
    for rank in range(4):
        links = {(r["source"], r["target"]): r["group"] for r in report.rows("links", rank=rank)}
        stage, pipeline = f"stage {rank // 2}", f"pipeline {rank % 2}"
        assert links == {(rank, rank): stage, (rank ^ 1, rank): stage, (rank ^ 2, rank): pipeline}
    # Every Receive moves 12,845,568 bytes, in about the 0.576 ms that the first one took.
    link = report.one("links", source=2, target=0)
    assert link["size_bytes"] == 12_845_568 * link["operations"]
    assert link["bytes_per_second"] == pytest.approx(12_845_568 / 0.576e-3, rel=0.05)


def test_small_all_reduces_are_not_held_against_large_receives(folder):
    report = analyse(folder / "input", "--plugins", "cluster-files,slow-links")
    assert report.rows("findings", rule="slow-link") == []


def test_flops_equal_mindinsights_stage_mean(original, report):
    expected = original["advice"]["parallel_strategy"]["pipeline_parallel_flops"]["val"]
    stage = [report.one("flops", rank=rank)["megaflop"] for rank in (2, 3)]
    assert sum(stage) / 2 == pytest.approx(expected)
