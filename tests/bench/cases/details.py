"""MindSpore's shapes, settings, host phases and stored steps."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench.case import Case, Input, Outcome
from bench.cases.ascend import rows_of
from synthetic import ascend, details


def small_and_large(
    name: str, plugin: str, write: Callable[..., int], total: str, large: int, **targets: Any
) -> list[Case]:
    """`write(folder, size)` returns the sum of TABLE.COLUMN, or the number of TABLE's rows."""
    table, _, column = total.partition(".")

    def check(outcome: Outcome) -> None:
        assert sum(row.get(column, 1) for row in rows_of(outcome, table)) == outcome.answer

    def case(label: str, size: int, **more: Any) -> Case:
        source = Input(f"{name}-{label}", lambda folder: write(folder, size))
        return Case(source.name, source, ["{input}", "--plugins", plugin, "--json"], check, **more)

    return [case("small", large // 100), case("large", large, **targets)]


def cluster_steps(folder: Path, ranks: int) -> int:
    return details.write_cluster_steps(folder, ranks, steps=500)


def check_export(outcome: Outcome) -> None:
    (file,) = outcome.output.glob("mindspore/*/step_trace_raw_0_detail_time.csv")
    totals = [int(line.split(",", 4)[3]) * 10 for line in file.read_text().splitlines()[2:]]
    assert totals == [outcome.answer["mean_ns"]] * outcome.answer["steps"]


SHAPES = "operator_shapes"
CASES = [
    *small_and_large("op-shapes-graph", "op-shapes", details.write_graph, SHAPES, 200_000),
    *small_and_large("op-shapes-stored", "op-shapes", details.write_stored_graph, SHAPES, 150_000),
    *small_and_large(
        "op-shapes-gpu",
        "op-shapes",
        details.write_executed_shapes,
        f"{SHAPES}.count",
        1000,
        max_baseline=4,
    ),
    *small_and_large(
        "dynamic-shapes", "dynamic-shapes", details.write_dynamic_shapes, "counters.value", 2500
    ),
    *small_and_large(
        "host-info", "host-info", details.write_host_phases, "host_phases.total_ns", 600_000
    ),
    *small_and_large("run-info", "run-info", details.write_settings, "captures.rank", 500),
    *small_and_large(
        "cluster-steps", "cluster-files", cluster_steps, "recorded_breakdown.compute_ns", 500
    ),
    *small_and_large(
        "step-trace-gpu", "step-trace", details.write_gpu_steps, "steps.total_ns", 50_000
    ),
    *(
        Case(
            f"step-trace-export-{size}",
            Input(f"step-trace-{size}", partial(ascend.write_step_marks, steps=steps)),
            ["{input}", "--plugins", "step-trace", "--export", "mindspore", "-o", "{output}"],
            check_export,
            baseline="write",
            max_mib=64,
        )
        for size, steps in (("small", 800), ("large", 80_000))
    ),
]
