"""The analyses and the advice on real captures, against the peers' and the vendor's figures."""

import json

import pytest

from support.host import analyse


def expected(corpus, name):
    return json.loads((corpus / name / "expected" / "figures.json").read_text())


def rules(report, **equal):
    return [row["rule"] for row in report.rows("findings", **equal)]


def test_idle_causes_and_launches_match_hta_on_a_trace_in_whole_microseconds(corpus):
    hta = expected(corpus, "kineto-resnet50-2021")["hta_include_last_step"]
    report = analyse(corpus / "kineto-resnet50-2021" / "input")
    names = {"host_wait": "host_late", "kernel_wait": "short_gap", "other": "other"}
    assert {row["cause"]: row["total_ns"] / 1000 for row in report["idle_causes"]} == {
        names[row["idle_category"]]: row["idle_time"] for row in hta["idle_time_breakdown"]
    }
    [launches] = hta["launch_stats"]
    assert report.total("launches", "count") == launches["launches"]
    assert report.total("launches", "host_ns") == launches["cpu_duration_sum_us"] * 1000
    assert report.total("launches", "device_ns") == launches["gpu_duration_sum_us"] * 1000
    assert report.total("launches", "short_count") == launches["gpu_shorter_than_cpu"]
    assert report.total("launches", "slow_count") == launches["cpu_over_50us"]
    assert report.total("launches", "delayed_count") == launches["delay_over_100us"]
    assert rules(report)[0] == "input-starved"


def test_collectives_of_a_longer_step_trace_are_cut_to_the_task_log(corpus):
    report = analyse(corpus / "ascend-job3" / "input")
    whole = report.one("breakdown", step=None)
    parts = ("compute_ns", "exposed_communication_ns", "idle_ns")
    shares = [whole[part] / whole["total_ns"] for part in parts]
    assert shares == pytest.approx([0.60, 0.39, 0.01], abs=0.01)
    steps = [row for row in report["breakdown"] if row["step"] is not None]
    assert [row["step"] for row in steps] == list(range(1, 16))
    assert report.total("idle_causes", "total_ns") == whole["idle_ns"]
    assert rules(report) == ["exposed-communication"]
    assert report.one("findings")["recoverable_ns"] <= whole["exposed_communication_ns"]


@pytest.mark.parametrize("name", ["cann-pt-level0-2rank", "cann-pt-level1-2rank", "cann-llm-4rank"])
def test_each_step_matches_the_vendor_from_tasks_or_else_from_its_summary(corpus, name):
    report = analyse(corpus / name / "input", "--plugins", "cann,breakdown")
    for rank in expected(corpus, name)["ranks"]:
        [step] = rank["step_trace_time"]
        row = report.one("breakdown", rank=rank["rank"], step=step["Step"])
        ours = [row[f"{part}_ns"] / 1000 for part in ("compute", "exposed_communication", "idle")]
        vendor = [step["Computing"], step["Communication(Not Overlapped)"], step["Free"]]
        assert ours == pytest.approx(vendor, abs=0.1)
        assert report.one("breakdown", rank=rank["rank"], step=None)["total_ns"] == row["total_ns"]


@pytest.mark.parametrize("name", ["kineto-bert-h100", "kineto-ddp-a100", "kineto-serving-b200"])
def test_idle_causes_add_up_and_a_starved_device_is_host_bound(corpus, name):
    report = analyse(corpus / name / "input")
    assert report.total("idle_causes", "total_ns") == report.one("breakdown", step=None)["idle_ns"]
    assert rules(report)[0] == "host-bound"


def test_an_interval_that_the_vendor_leaves_out_of_its_step_is_part_of_the_time(corpus):
    report = analyse(corpus / "cann-2023-timeline-2dev" / "input")
    steps = report.rows("steps", rank=0)
    ends = [step["start_ns"] + step["total_ns"] for step in steps]
    share = sum(step["interval_ns"] for step in steps[1:]) / (ends[-1] - ends[0])
    found = report.one("findings", rank=0, rule="step-interval")
    window = report.one("breakdown", rank=0, step=None)["total_ns"]
    assert found["recoverable_ns"] / window == pytest.approx(share, abs=0.01)


@pytest.mark.parametrize("name", ["cann-llm-4rank", "cluster-pipeline-4rank"])
def test_a_pipeline_is_told_about_its_stages_not_its_gradients(corpus, name):
    report = analyse(corpus / name / "input")
    assert "stages" in report.one("findings", rank=0, rule="exposed-communication")["advice"]


def test_a_log_of_the_cpu_cores_alone_does_not_make_the_device_look_idle(corpus):
    report = analyse(corpus / "ascend-aicpu" / "input")
    assert report["operators"]
    for table in ("breakdown", "idle_causes", "findings"):
        assert table not in report or not report[table]
