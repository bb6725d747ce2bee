"""MindData's files in real captures and in MindInsight's fixtures."""

import json
import shutil

import pytest
from support.host import analyse

PLUGINS = ["--plugins", "input-pipeline,*-minddata"]


def assert_matches_mindinsight(report, original, **where):
    levels, times = original["host_queue"]
    host = report.one("input_queues", queue="host", **where)
    assert host["batches"] == levels["size"]
    assert host["empty"] == levels["summary"]["queue_summary"]["empty_queue"]
    assert host["full"] == levels["summary"]["queue_summary"]["full_queue"]
    means = times["summary"]["time_summary"]
    assert [host["mean_wait_ns"], host["mean_push_ns"], host["mean_total_ns"]] == [
        means[key] * 1e6 for key in ("get_cost", "push_cost", "avg_cost")
    ]


def stages(report):
    columns = ["stage", "type", "mean_fill", "capacity", "share", "parent"]
    return [[row[column] for column in columns] for row in report["input_stages"]]


def original_stages(original):
    """MindInsight shows an unknown usage as 0."""
    rows = original["pipeline"]["object"]
    return [[*row[:4], None if row[2] is None else row[4], row[6]] for row in rows]


@pytest.fixture(scope="module")
def fixture(corpus):
    folder = corpus / "minddata-fixture"
    expected = json.loads((folder / "expected" / "key-figures.json").read_text())
    return analyse(folder / "input", *PLUGINS), expected["original"]


def test_fixture_queue_and_cpu_use(fixture):
    report, original = fixture
    assert_matches_mindinsight(report, original, rank=0)
    host = original["cpu_utilization"]["device_info"]
    for ours, theirs in [("user_share", "user_utilization"), ("idle_share", "idle_utilization")]:
        mean = report.one("input_resources", scope="host", metric=ours)["mean"]
        assert mean == pytest.approx(host[theirs]["avg_value"] / 100)


def test_starved_queue_is_reported_without_a_step_trace(fixture):
    finding = fixture[0].one("findings", rank=0, rule="input-pipeline")
    assert finding["severity"] != "info"
    assert "starves" in finding["summary"] and "ImageFolderOp (stage 3)" in finding["summary"]
    assert "90.0% busy" in finding["evidence"]


def test_the_real_root_is_kept(fixture):
    assert fixture[0].one("input_stages", rank=0, parent=None)["stage"] == 4


def test_search_looks_through_a_stage_without_a_queue(fixture):
    summary = fixture[0].one("findings", rank=1)["summary"]
    assert summary.endswith("TFReader (stage 2) and TFReader (stage 3)")


def test_derived_csv_serves_where_the_json_is_absent(corpus, fixture, tmp_path):
    shutil.copy(corpus / "minddata-fixture" / "input" / "minddata_pipeline_raw_0.csv", tmp_path)
    assert stages(analyse(tmp_path)) == original_stages(fixture[1])


def test_pynative_capture(corpus):
    folder = corpus / "ascend-pynative"
    original = json.loads((folder / "expected" / "minddata-figures.json").read_text())["original"]
    report = analyse(folder / "input", *PLUGINS)
    assert len(report["captures"]) == 1
    assert_matches_mindinsight(report, original)
    assert stages(report) == original_stages(original)
    device = report.one("input_queues", queue="device")
    counts = original["advice_queue_and_cpu"]["minddata_get_next_queue"]
    assert [device["empty"], device["batches"]] == counts
    mean_ms = float(original["get_next"][1]["summary"]["time_summary"]["avg_cost"])
    assert device["mean_wait_ns"] == pytest.approx(mean_ms * 1e6, abs=1000)
    # Only the first batch found the queues empty, and the one CPU sample is a placeholder.
    finding = report.one("findings", rule="input-pipeline")
    assert finding["severity"] == "info" and "busy" not in finding["evidence"]
    assert report.rows("input_resources", metric="idle_share") == []
    assert report.one("input_resources", metric="rss_bytes")["mean"] == 1196.375 * 2**20


def test_processed_capture_with_both_host_queues(corpus):
    report = analyse(corpus / "ascend-run2" / "input", *PLUGINS)
    queues = {(r["queue"], r["mode"]): (r["batches"], r["empty"]) for r in report["input_queues"]}
    assert queues == {("host", "sink"): (1, 1), ("host", "feed"): (1, 0), ("device", None): (3, 0)}
    assert [row["share"] for row in report["input_stages"]] == [0.015625, 0, 0, 0, None]
    # The host queue starved, but the device never had to wait.
    assert report.one("findings", rule="input-pipeline")["severity"] == "low"
