"""What each analysis adds to the cost of its reader."""

from collections.abc import Callable
from typing import Any

from bench.case import Case, Input, Outcome
from bench.cases import cann, kineto
from bench.cases.cann import only, rows


def check_reader(outcome: Outcome) -> None:
    assert len(rows(outcome, "steps")) == outcome.answer["steps"]


def check_breakdown(outcome: Outcome) -> None:
    [whole] = [row for row in rows(outcome, "breakdown") if row["step"] is None]
    assert outcome.answer["breakdown"].items() <= whole.items()


def check_idle(outcome: Outcome) -> None:
    idle_ns = sum(row["total_ns"] for row in rows(outcome, "idle_causes"))
    known = outcome.answer["breakdown"]
    if "idle_ns" in known:
        assert idle_ns == known["idle_ns"]
    else:  # a table of tasks has no copies
        assert (
            known["total_ns"] - idle_ns == known["compute_ns"] + known["exposed_communication_ns"]
        )


def check_launches(outcome: Outcome) -> None:
    assert sum(row["device_ns"] for row in rows(outcome, "launches")) == outcome.answer["device_ns"]


def check_memory(outcome: Outcome) -> None:
    assert rows(outcome, "memory_peaks")[0]["peak_bytes"] == outcome.answer["peak_bytes"]


def check_advice(outcome: Outcome) -> None:
    check_breakdown(outcome)
    check_idle(outcome)
    for finding in rows(outcome, "findings"):
        assert (finding["recoverable_ns"] or 0) <= outcome.answer["breakdown"]["total_ns"]


CHECKS: dict[str, Callable[[Outcome], None]] = {
    "breakdown": check_breakdown,
    "idle": check_idle,
    "launches": check_launches,
    "memory": check_memory,
}
INPUTS = {case.input.name: case.input for case in (*kineto.CASES, *cann.CASES)}


def on_top_of(reader: str, made: Input, *alone: str) -> list[Case]:
    """The reader by itself, then with each analysis named, then with the advice and its sources."""
    base = Case(f"{made.name}-reader", made, only(reader), check_reader)
    limit: dict[str, Any] = {"against": base.name, "max_against": 1.5}
    advice = only(f"{reader},breakdown,idle,launches,advice")
    return [
        base,
        *(Case(f"{made.name}-{x}", made, only(f"{reader},{x}"), CHECKS[x], **limit) for x in alone),
        Case(f"{made.name}-advice", made, advice, check_advice, **limit),
    ]


CASES = [
    *on_top_of("kineto", INPUTS["kineto-2m"], *CHECKS),
    *on_top_of("kineto", INPUTS["kineto-256m"], *CHECKS),
    *on_top_of("kineto", INPUTS["kineto-500-streams"]),
    *on_top_of("kineto", INPUTS["kineto-million-names"]),
    *on_top_of("cann", INPUTS["cann-512m"], "breakdown", "idle"),
    *on_top_of("cann", INPUTS["cann-unsorted"]),
]
