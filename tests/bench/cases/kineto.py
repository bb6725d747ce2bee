"""PyTorch traces: the usual shape at three sizes, and shapes that nobody tuned for."""

import json
from typing import Any

from bench.case import Case, Input, Outcome, Peer
from synthetic.kineto import Shape, write_trace

MIB = 1 << 20


def check(outcome: Outcome) -> None:
    answer = outcome.answer
    tables = json.loads(outcome.stdout)["tables"]

    def column(table: str, name: str) -> list[Any]:
        index = [column["name"] for column in tables[table]["columns"]].index(name)
        return [row[index] for row in tables[table]["rows"]]

    assert sum(column("kernels", "total_ns")) == answer["device_ns"]
    operators = dict(zip(column("operators", "name"), column("operators", "total_ns")))
    assert sum(operators.values()) == answer["device_ns"]
    assert answer["operators"].items() <= operators.items()
    assert len(column("steps", "step")) == answer["steps"]
    whole = column("breakdown", "step").index(None)
    for name, value in answer["breakdown"].items():
        assert column("breakdown", name)[whole] == value, name


def check_peer(outcome: Outcome) -> None:
    assert json.loads(outcome.stdout) == outcome.answer["kernel_ns"]


DUCKDB = [Peer("DuckDB", "kineto_duckdb.py", check_peer)]


def case(name: str, mib: int, shape: Shape = Shape(), suffix: str = "", **targets: Any) -> Case:
    file = f"synthetic.pt.trace.json{suffix}"
    made = Input(name, lambda folder: write_trace(folder / file, size=mib * MIB, shape=shape))
    return Case(name, made, ["--json", "{input}"], check, **targets)


def untuned(name: str, shape: Shape, mib: int = 64) -> Case:
    return case(f"kineto-{name}", mib, shape, peers=DUCKDB, min_speedup=2)


CASES = [
    case("kineto-2m", 2, peers=DUCKDB),
    case("kineto-256m", 256, peers=DUCKDB, min_speedup=20, max_mib=128),
    case(
        "kineto-256m-gzip", 256, suffix=".gz", max_mib=128, against="kineto-256m", max_against=1.5
    ),
    case("kineto-5g", 5120, max_mib=1280, against="kineto-256m", max_against=24),
    untuned("minified", Shape(layout="minified")),
    untuned("indented", Shape(layout="indented")),
    untuned("unsorted", Shape(shuffled=True)),
    untuned("500-streams", Shape(streams=500)),
    untuned("long-names", Shape(name_padding=8000)),
    untuned("million-names", Shape(layout="minified", lean=True, distinct_names=True), mib=256),
]
