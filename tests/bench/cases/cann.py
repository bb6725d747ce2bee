"""CANN exports: each source of tasks small and large, the further files, and untuned shapes."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.case import Case, Input, Outcome, Peer
from synthetic.cann import ELEMENTS, Shape, write_rank, write_slices


def rows(outcome: Outcome, name: str) -> list[dict[str, Any]]:
    table = json.loads(outcome.stdout)["tables"][name]
    return [
        dict(zip((column["name"] for column in table["columns"]), row)) for row in table["rows"]
    ]


def check_tasks(outcome: Outcome) -> None:
    types = {
        row["type"]: row["total_ns"] for row in rows(outcome, "operator_types") if row["rank"] == 0
    }
    assert types == outcome.answer["types"]
    assert sum(row["rank"] == 0 for row in rows(outcome, "steps")) == outcome.answer["steps"]


def check_all(outcome: Outcome) -> None:
    check_tasks(outcome)
    whole = next(row for row in rows(outcome, "breakdown") if row["step"] is None)
    assert outcome.answer["breakdown"].items() <= whole.items()


def check_pipes(outcome: Outcome) -> None:
    matrix = {r["type"]: r["total_ns"] for r in rows(outcome, "pipe_use") if r["pipe"] == "matrix"}
    assert matrix["MatMulV3"] == outcome.answer["types"]["MatMulV3"]


def check_communication(outcome: Outcome) -> None:
    (hccs,) = rows(outcome, "transports")
    assert hccs["size_bytes"] == 4 * ELEMENTS * outcome.answer["collectives"]


def check_memory(outcome: Outcome) -> None:
    assert rows(outcome, "memory_peaks")[0]["peak_bytes"] == 1024 << 20


def check_peer(outcome: Outcome) -> None:
    totals = json.loads(outcome.stdout)
    totals.setdefault("all_reduce", totals.get("hcom_allReduce_"))
    for kind, total in outcome.answer["types"].items():
        assert abs(totals[kind] - total) <= total * 1e-9  # peers add up doubles


POLARS = Peer("Polars", "cann_polars.py", check_peer)
TABLE_PEERS = [POLARS, Peer("DuckDB", "cann_duckdb.py", check_peer)]
OPERATOR_PEERS = [replace(peer, args=["operators"]) for peer in TABLE_PEERS]
DATABASE_PEERS = [Peer("SQLite", "cann_sqlite.py", check_peer)]
TIMELINE_PEERS = [Peer("DuckDB", "cann_duckdb.py", check_peer, ["timeline"])]


def export(name: str, source: str, **shape: Any) -> Input:
    return Input(name, lambda folder: write_rank(folder, Shape(**shape), [source]))


def only(plugins: str) -> list[str]:
    return ["--json", "--plugins", plugins, "{input}"]


def tasks(made: Input, peers: Sequence[Peer] = TABLE_PEERS, min_speedup: float | None = 2) -> Case:
    return Case(made.name, made, only("cann"), check_tasks, peers, min_speedup=min_speedup)


def everything(made: Input, **targets: Any) -> Case:
    return Case(f"{made.name}-all", made, ["--json", "{input}"], check_all, **targets)


def one_huge_rank(folder: Path) -> dict[str, Any]:
    for rank in range(1, 64):
        write_rank(folder, Shape(seed=rank), rank=rank)
    return write_rank(folder, Shape(tasks=400_000))


TABLE = export("cann-512m", "table", tasks=1_442_000)
DATABASE = export("cann-database", "database", tasks=1_000_000)
TIMELINE = export("cann-timeline", "timeline", tasks=170_000)
COMMUNICATION = export("cann-communication", "communication", tasks=2_000_000)
MEMORY = export("cann-memory", "memory", tasks=1_000_000)
UNEVEN = Input("cann-uneven-ranks", one_huge_rank)

CASES = [
    tasks(export("cann-1m", "table", tasks=3000), min_speedup=None),
    tasks(TABLE),
    everything(TABLE, peers=TABLE_PEERS, min_speedup=0.5),
    Case("cann-512m-counters", TABLE, only("cann-counters"), check_pipes),
    tasks(export("cann-database-small", "database", tasks=3000), DATABASE_PEERS, None),
    tasks(DATABASE, DATABASE_PEERS),
    everything(DATABASE),
    tasks(export("cann-timeline-small", "timeline", tasks=3000), TIMELINE_PEERS, None),
    tasks(TIMELINE, TIMELINE_PEERS),
    everything(TIMELINE),
    Case(COMMUNICATION.name, COMMUNICATION, only("cann-communication"), check_communication),
    Case(MEMORY.name, MEMORY, only("cann-memory,memory"), check_memory),
    tasks(
        export("cann-million-names", "table", tasks=1_000_000, distinct_names=True), OPERATOR_PEERS
    ),
    tasks(export("cann-500-streams", "table", tasks=400_000, streams=500)),
    tasks(export("cann-long-names", "table", tasks=16_000, name_padding=8000)),
    everything(export("cann-unsorted", "table", tasks=400_000, shuffled=True)),
    tasks(
        Input("cann-slices", lambda folder: write_slices(folder, Shape(tasks=200_000), 4000)),
        [POLARS],
    ),
    Case(UNEVEN.name, UNEVEN, only("cann"), check_tasks),
]
