"""The analysis across ranks, on real jobs."""

import gzip
import json
from collections import Counter

import pytest
from support.host import analyse, sql

RULES = "straggler", "stage-imbalance", "slow-link"


def cluster_findings(report):
    return [finding for finding in report["findings"] if finding["rule"] in RULES]


@pytest.mark.parametrize("name", ["cann-llm-4rank", "cluster-pipeline-4rank"])
def test_an_uneven_pipeline_has_no_straggler(corpus, name):
    report = analyse(corpus / name / "input")
    [finding] = cluster_findings(report)
    assert finding["rule"] == "stage-imbalance" and "stage 1 " in finding["summary"]
    assert [row["stage"] for row in report["rank_work"]] == [0, 0, 1, 1]


def test_waits_follow_from_the_vendors_communication_files(corpus):
    folder = corpus / "cann-llm-4rank" / "input"
    elapsed = {}
    for rank in range(4):
        path = folder / f"rank_{rank}_ascend_pt" / "ASCEND_PROFILER_OUTPUT" / "communication.json"
        for operations in json.loads(path.read_text())["step13"].values():
            for name, facts in operations.items():
                if name.startswith("hcom"):
                    ms = facts["Communication Time Info"]["Elapse Time(ms)"]
                    elapsed.setdefault(name, {})[rank] = ms * 1e6
    report = analyse(folder)
    for rank in range(4):
        wait = sum(ns[rank] - min(ns.values()) for ns in elapsed.values() if rank in ns)
        assert report.total("collective_waits", "wait_ns", rank=rank) == pytest.approx(wait, abs=50)
        # One machine, so one clock.
        assert abs(report.one("clock_offsets", rank=rank)["offset_ns"]) < 50_000


def test_ranks_that_take_turns_at_being_last_are_no_stragglers(corpus):
    folder = corpus / "kineto-dlrm-8rank" / "input"
    durations = []
    for path in sorted(folder.iterdir()):
        events = json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
        kernels = [e for e in events if e.get("cat") == "kernel" and e["name"].startswith("nccl")]
        durations.append([1000 * e["dur"] for e in sorted(kernels, key=lambda e: e["ts"])])
    caused = Counter()
    for collective in zip(*durations, strict=True):
        caused[collective.index(min(collective))] += sum(collective) - 8 * min(collective)
    report = analyse(folder)
    assert [(r["rank"], r["caused_wait_ns"]) for r in report["stragglers"]] == caused.most_common()
    assert cluster_findings(report) == []


@pytest.mark.parametrize(
    "name", ["cann-pt-level0-2rank", "cann-pt-level1-2rank", "cann-db-level1-2rank"]
)
def test_a_late_start_is_no_straggler(corpus, name):
    report = analyse(corpus / name / "input")
    assert [row["collectives"] for row in report["clock_offsets"]] == [4, 4]
    assert cluster_findings(report) == []


def test_unrelated_captures_in_one_folder_are_not_compared(corpus):
    report = analyse(*sorted(corpus.glob("*/input")), status=None)
    folders = {}
    for row in report["rank_work"]:
        path = report.one("captures", capture=row["capture"])["path"]
        [name] = [part for part in path.split("/") if (corpus / part / "input").is_dir()]
        folders.setdefault(row["job"], set()).add(name)
    assert all(len(names) == 1 for names in folders.values()), folders
    assert [finding["rule"] for finding in cluster_findings(report)] == ["stage-imbalance"] * 2


def test_collectives_beyond_the_task_log_are_not_called_exposed(corpus):
    """The task log covers 15 of the step trace's 322 steps."""
    text = "select count(exposed_ns) * 322.0 / count(*) as steps from collectives"
    [known] = sql(corpus / "ascend-job3" / "input", text)
    assert known["steps"] == pytest.approx(15, abs=1)
