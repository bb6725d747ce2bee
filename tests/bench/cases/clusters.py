"""Whole jobs with every plugin on: many small ranks, and one huge rank among small ones."""

import json
from pathlib import Path
from typing import Any

from bench.case import Case, Input, Outcome
from synthetic.job import Job, answer_for, write_trace
from synthetic.training import simulate


def check(outcome: Outcome) -> None:
    tables = json.loads(outcome.stdout)["tables"]

    def rows(table: str) -> list[dict[str, Any]]:
        names = [column["name"] for column in tables[table]["columns"]]
        return [dict(zip(names, row)) for row in tables[table]["rows"]]

    answer = outcome.answer
    named = [row["rank"] for row in rows("findings") if row["rule"] == "straggler"]
    assert named == [answer["slow_rank"]]
    assert sum(row["caused_wait_ns"] for row in rows("stragglers")) == sum(answer["wait_ns"])
    ahead = answer["clock_ahead_ns"]
    offsets = {row["rank"]: row["offset_ns"] for row in rows("clock_offsets")}
    assert offsets == {rank: ahead[0] - ns for rank, ns in enumerate(ahead)}


def case(name: str, ranks: int, pieces_on_rank_0: int = 1, **targets: Any) -> Case:
    def make(folder: Path) -> dict[str, Any]:
        job = simulate(Job(ranks=ranks, steps=5, layers=2, slow_rank=ranks // 2, slowdown=0.1))
        for rank in job:
            write_trace(folder, rank, pieces=pieces_on_rank_0 if rank.rank == 0 else 1)
        return answer_for(job)

    return Case(name, Input(name, make), ["--json", "{input}"], check, max_mib=256, **targets)


CASES = [
    case("ranks-102", 102),
    case("ranks-1024", 1024, against="ranks-102", max_against=12),
    case("ranks-one-huge", 32, pieces_on_rank_0=3500),
]
