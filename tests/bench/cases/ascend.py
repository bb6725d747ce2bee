"""The raw files of an Ascend 910."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from bench.case import Case, Input, Outcome, Peer
from synthetic import ascend

MIB = 1 << 20


def rows_of(outcome: Outcome, name: str) -> list[dict[str, Any]]:
    written = outcome.output / "report.json"
    table = json.loads(written.read_text() if written.exists() else outcome.stdout)["tables"][name]
    names = [column["name"] for column in table["columns"]]
    return [dict(zip(names, row)) for row in table["rows"]]


def check_operators(outcome: Outcome) -> None:
    rows = rows_of(outcome, "operators")
    assert outcome.answer == {
        "operators": len(rows),
        "executions": sum(row["count"] for row in rows),
        "total_ns": sum(row["total_ns"] for row in rows),
    }


def check_export(outcome: Outcome) -> None:
    (timeline,) = outcome.output.glob("mindspore/*/output_timeline_data_0.txt")
    assert timeline.read_bytes().count(b"\n") == outcome.answer["executions"] + 1


def check_peer(outcome: Outcome) -> None:
    assert json.loads(outcome.stdout) == outcome.answer


def check_total(table: str, column: str) -> Callable[[Outcome], None]:
    def check(outcome: Outcome) -> None:
        assert sum(row[column] for row in rows_of(outcome, table)) == outcome.answer[column]

    return check


def log(name: str, mib: int, **shape: Any) -> Input:
    return Input(name, partial(ascend.write_task_log, size_bytes=mib * MIB, **shape))


def alone(plugin: str, source: Input, check: Callable[[Outcome], None], **targets: Any) -> Case:
    return Case(source.name, source, ["{input}", "--plugins", plugin, "--json"], check, **targets)


def tasks(source: Input, **targets: Any) -> Case:
    return alone("ascend-hwts", source, check_operators, **targets)


POLARS = [Peer("numpy+polars", "hwts_polars.py", check_peer)]
LARGE = log("hwts-1g", 1024)
MEDIUM = log("hwts-64m", 64)

CASES = [
    tasks(log("hwts-small", 4)),
    Case("hwts-small-all", log("hwts-small", 4), ["{input}", "-o", "{output}"], check_operators),
    tasks(MEDIUM),
    tasks(LARGE, peers=POLARS, min_speedup=4, max_mib=128),
    Case(
        "hwts-1g-all",
        LARGE,
        ["{input}", "-o", "{output}"],
        check_operators,
        peers=POLARS,
        min_speedup=2,
        max_mib=400,
    ),
    tasks(log("hwts-one-stream", 128, streams=1), peers=POLARS, min_speedup=2),
    tasks(log("hwts-500-streams", 128, streams=500), peers=POLARS, min_speedup=2),
    tasks(log("hwts-tenth-names", 13, operators=10**5, streams=64)),
    tasks(
        log("hwts-million-names", 128, operators=10**6, streams=64),
        peers=POLARS,
        min_speedup=2,
        against="hwts-tenth-names",
        max_against=12,
    ),
    tasks(log("hwts-tenth-slices", 7, operators=104, slices=500)),
    tasks(
        log("hwts-tiny-slices", 64, operators=104, slices=5000),
        against="hwts-tenth-slices",
        max_against=12,
    ),
    tasks(log("hwts-text", 128, text=True), max_baseline=4),
    Case(
        "hwts-export",
        MEDIUM,
        ["{input}", "--plugins", "ascend-hwts", "--export", "mindspore", "-o", "{output}"],
        check_export,
        baseline="write",
        max_baseline=5,
    ),
]

for size, scale in (("small", 1), ("large", 100)):
    waits = Input(f"aicpumi-{size}", partial(ascend.write_input_waits, count=8000 * scale))
    cpu = Input(f"aicpu-ops-{size}", partial(ascend.write_aicpu_tasks, count=2500 * scale))
    marks = Input(f"step-trace-{size}", partial(ascend.write_step_marks, steps=800 * scale))
    text = {"max_baseline": 4} if size == "large" else {}
    CASES += [
        alone("aicpu-minddata", waits, check_total("input_waits", "wait_ns"), **text),
        alone("aicpu-ops", cpu, check_total("aicpu_operators", "total_ns"), **text),
        alone("step-trace", marks, check_total("step_summary", "mean_ns")),
    ]
