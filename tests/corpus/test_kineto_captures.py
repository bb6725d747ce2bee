"""Real PyTorch traces against the peers' answers and a naive reading of the same files."""

import gzip
import json
from collections import Counter
from decimal import Decimal

import pytest

from support.host import analyse, sql

CURRENT = ["bert-h100", "ddp-a100", "dlrm-8rank", "large-v100", "serving-b200"]


def load(corpus, name):
    folder = corpus / f"kineto-{name}"
    return folder / "input", json.loads((folder / "expected" / "figures.json").read_text())


@pytest.mark.parametrize("name", CURRENT)
def test_breakdown_matches_tracelens(corpus, name):
    folder, figures = load(corpus, name)
    report = analyse(folder, "--plugins", "kineto,breakdown")
    for expected in figures["tracelens_gpu_timeline"]:
        row = report.one("breakdown", rank=expected["rank"], step=None)
        for ours, theirs in {
            "total_ns": "total_time",
            "compute_ns": "computation_time",
            "communication_ns": "total_comm_time",
            "exposed_communication_ns": "exposed_comm_time",
            "exposed_copy_ns": "exposed_memcpy_time",
            "idle_ns": "idle_time",
        }.items():
            assert row[ours] == pytest.approx(expected[theirs] * 1000, abs=1000), ours
    for file in figures["files"]:
        rank = file["rank"]
        assert report.counter("events", rank=rank) == file["trace_events"]
        assert report.counter("device_events", rank=rank) == file["device_events"]
        assert report.total("kernels", "count", rank=rank) == file["device_events"]
    assert report.total("operators", "total_ns") == report.total("kernels", "total_ns")
    assert not [row for row in report["diagnostics"] if row["severity"] != "note"]


def test_trace_of_2021_matches_hta(corpus):
    folder, figures = load(corpus, "resnet50-2021")
    report = analyse(folder, "--plugins", "kineto,breakdown")
    (expected,) = figures["hta_include_last_step"]["temporal_breakdown"]
    row = report.one("breakdown", step=None)
    assert row["total_ns"] == expected["kernel_time(us)"] * 1000
    assert row["idle_ns"] == expected["idle_time(us)"] * 1000
    assert len(report["steps"]) == 6
    assert "/home/" not in report.text


@pytest.mark.parametrize("name", ["bert-h100", "dlrm-8rank", "serving-b200"])
def test_operators_match_a_naive_search(corpus, name):
    trace = min(load(corpus, name)[0].iterdir())
    events = json.loads(gzip.decompress(trace.read_bytes()), parse_float=Decimal)["traceEvents"]

    def of(*categories):
        return [event for event in events if event.get("cat") in categories]

    launches = {event["args"]["correlation"]: event for event in of("cuda_runtime", "cuda_driver")}
    operators = [(op["tid"], op["ts"], op["ts"] + op["dur"], op) for op in of("cpu_op")]
    expected = Counter()
    for work in of("kernel", "gpu_memcpy", "gpu_memset"):
        launch = launches[work["args"]["correlation"]]
        thread, start, end = launch["tid"], launch["ts"], launch["ts"] + launch["dur"]
        around = [op for t, s, e, op in operators if t == thread and s <= start and end <= e]
        owner = min(around, key=lambda op: (op["dur"], -op["args"]["External id"]), default=work)
        expected[owner["name"]] += int(work["dur"] * 1000)
    report = analyse(trace, "--plugins", "kineto")
    assert {row["name"]: row["total_ns"] for row in report["operators"]} == expected


def test_collectives_are_told_by_their_host_calls(corpus):
    trace = min(load(corpus, "dlrm-8rank")[0].iterdir())
    text = """select type, count(*) as n, count(bytes) as sized from spans
              where kind = 'communication' group by type order by type"""
    assert sql(trace, text, "--plugins", "kineto") == [
        {"type": "all_reduce", "n": 3, "sized": 3},
        {"type": "all_to_all", "n": 5, "sized": 5},
    ]
