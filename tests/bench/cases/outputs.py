"""The summary, the exports, query and diff, on the inputs of the PyTorch reader's cases."""

import csv
import gzip
import json
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from typing import Any

from bench.case import Case, Outcome
from bench.cases import kineto

INPUTS = {case.name.removeprefix("kineto-"): case.input for case in kineto.CASES}
DEVICE_KINDS = "('compute', 'communication', 'copy')"
KERNEL_TIME = "SELECT sum(duration_ns) AS ns FROM spans WHERE kind IN ('compute', 'communication')"


def check_trace(outcome: Outcome) -> None:
    work = re.compile(rb'"cat":"(?:compute|communication|copy)".*?"dur":(\d+)\.(\d{3})')
    with gzip.open(outcome.output / "trace.json.gz") as lines:
        lengths = [int(found[1] + found[2]) for found in map(work.search, lines) if found]
    assert (len(lengths), sum(lengths)) == (
        outcome.answer["device_events"],
        outcome.answer["device_ns"],
    )


def check_csv(outcome: Outcome) -> None:
    with open(outcome.output / "kernels.csv", encoding="utf-8", newline="") as file:
        total = sum(int(row["total_ns"]) for row in csv.DictReader(file))
    assert total == outcome.answer["device_ns"]


def check_sqlite(outcome: Outcome) -> None:
    with closing(sqlite3.connect(outcome.output / "report.db")) as database:
        found = database.execute(f"SELECT sum(duration_ns) FROM spans WHERE kind IN {DEVICE_KINDS}")
        assert found.fetchone()[0] == outcome.answer["device_ns"]


def check_summary(outcome: Outcome) -> None:
    breakdown = outcome.answer["breakdown"]
    share = breakdown["compute_ns"] / breakdown["total_ns"]
    assert re.search(rf" {share:.1%} .* compute\n", outcome.stdout)


def check_kernel_time(outcome: Outcome) -> None:
    assert json.loads(outcome.stdout) == [{"ns": outcome.answer["kernel_ns"]}]


def check_all_kernels(outcome: Outcome) -> None:
    totals = [int(row["total_ns"]) for row in csv.DictReader(outcome.stdout.splitlines())]
    assert totals == sorted(totals) and sum(totals) == outcome.answer["device_ns"]


def check_diff(outcome: Outcome) -> None:
    table = json.loads(outcome.stdout)["tables"]["diff_kernels"]
    names = [column["name"] for column in table["columns"]]
    rows = [dict(zip(names, row)) for row in table["rows"]]
    assert {row["status"] for row in rows} == {"same"}
    per_step = outcome.answer["device_ns"] / outcome.answer["steps"]
    assert abs(sum(row["new_ns"] for row in rows) - per_step) <= len(rows)


def export(kind: str, shape: str, check: Callable[[Outcome], None], **targets: Any) -> Case:
    args = ["{input}", "-o", "{output}", "--export", kind]
    return Case(f"export-{kind}-{shape}", INPUTS[shape], args, check, baseline="write", **targets)


def on_report(name: str, shape: str, args: list[str], check: Callable[[Outcome], None]) -> Case:
    prepare = [["{input}", "-o", "{output}"]]
    return Case(f"{name}-{shape}", INPUTS[shape], args, check, baseline="write", prepare=prepare)


SORTED_KERNELS = "query {output} kernels --where name~e --sort total_ns:asc --format csv".split()
CASES = [
    *(Case(f"summary-{s}", INPUTS[s], ["{input}"], check_summary) for s in ("2m", "million-names")),
    *(
        export("trace", shape, check_trace, max_mib=160)
        for shape in ("2m", "256m", "unsorted", "500-streams", "long-names")
    ),
    *(export("csv", shape, check_csv) for shape in ("2m", "million-names")),
    *(export("sqlite", shape, check_sqlite) for shape in ("2m", "256m")),
    *(
        Case(
            f"query-spans-{shape}",
            INPUTS[shape],
            ["query", "{input}", "--sql", KERNEL_TIME, "--format", "json"],
            check_kernel_time,
            peers=kineto.DUCKDB,
            min_speedup=2,
        )
        for shape in ("2m", "256m")
    ),
    *(on_report("query", s, SORTED_KERNELS, check_all_kernels) for s in ("2m", "million-names")),
    *(
        on_report("diff", shape, ["diff", "{output}", "{output}", "--json"], check_diff)
        for shape in ("2m", "million-names")
    ),
]
