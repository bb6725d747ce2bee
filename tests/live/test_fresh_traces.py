"""Traces that `python3 -m live` recorded, against what the profiler held in memory."""

import json
import os
from collections import Counter
from pathlib import Path

import pytest

from support.host import analyse, sql

FOLDER = Path(os.environ["MSPROF_FRESH"])
RANKS = sorted((path.parent.name, int(path.stem[6:])) for path in FOLDER.glob("*/answer*.json"))
DEVICE_WORK = "kind in ('compute', 'communication', 'copy')"


@pytest.fixture(params=RANKS, ids=str)
def recording(request):
    name, rank = request.param
    (trace,) = (FOLDER / name / "input").glob(f"rank{rank}.*")
    return trace, json.loads((FOLDER / name / f"answer{rank}.json").read_text())


def work_of(answer):
    waits = ("Stream Wait Event", "Event Sync", "Stream Sync", "Context Sync")
    return [event for event in answer["device"] if event["name"] not in waits]


def test_every_kernel_and_copy_is_exact(recording):
    trace, answer = recording
    report = analyse(trace)
    assert not [row for row in report["diagnostics"] if row["severity"] != "note"]
    origin_ns = int(report.one("captures")["origin_ns"])
    assert Counter(
        (row["name"], origin_ns + row["start_ns"], row["duration_ns"], row["lane"])
        for row in sql(trace, f"select * from spans where {DEVICE_WORK}")
    ) == Counter(
        (event["name"], event["start_ns"], event["duration_ns"], f"stream {event['stream']}")
        for event in work_of(answer)
    )


def test_work_belongs_to_the_operator_that_the_profiler_links_it_to(recording):
    trace, answer = recording
    owners = Counter(
        (row["correlation"], row["operator"])
        for row in sql(trace, f"select * from spans where {DEVICE_WORK}")
    )
    assert owners == Counter(
        (e["correlation"], None if e["operator"] in answer["annotations"] else e["operator"])
        for e in work_of(answer)
    )


def test_steps_and_annotations(recording):
    trace, answer = recording
    assert {str(row["step"]): row["total_ns"] for row in analyse(trace)["steps"]} == answer["steps"]
    ranges = sql(trace, "select name from spans where type in ('annotation', 'step', 'input')")
    assert Counter(row["name"] for row in ranges) == answer["annotations"]


def test_busy_time_matches_a_plain_sweep(recording):
    trace, answer = recording
    busy_ns = reached = 0
    for start, duration in sorted((e["start_ns"], e["duration_ns"]) for e in work_of(answer)):
        busy_ns += max(start + duration - max(start, reached), 0)
        reached = max(reached, start + duration)
    rows = analyse(trace).rows("breakdown", step=None)
    assert sum(row["total_ns"] - row["idle_ns"] for row in rows) == busy_ns


@pytest.mark.parametrize("name", ["every-option", "convolutions", "long"])
def test_peak_memory_is_the_allocator_s(name):
    answer = json.loads((FOLDER / name / "answer0.json").read_text())
    peak = analyse(FOLDER / name / "input").one("memory_peaks", source="measured")
    assert peak["peak_bytes"] == answer["peak_bytes"]


@pytest.mark.parametrize(
    "name, rule",
    [
        ("tiny-kernels", "host-bound"),
        ("starved", "input-starved"),
        ("pageable-copies", "slow-copies"),
        ("synchronizing", "synchronization"),
    ],
)
def test_the_planted_fault_is_the_first_finding(name, rule):
    assert analyse(FOLDER / name / "input")["findings"][0]["rule"] == rule


def test_a_busy_gpu_has_no_grave_finding():
    assert not analyse(FOLDER / "healthy" / "input").rows("findings", severity="high")
