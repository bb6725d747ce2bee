"""MindSpore's GPU, CPU, MindData, cluster and memory plan files."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.case import Case, Input, Outcome, Peer
from synthetic import gpu, minddata
from synthetic.cluster_files import write_hccl
from synthetic.gpu import Shape
from synthetic.memory_plan import write_plan

Check = Callable[[Outcome], None]


def columns(outcome: Outcome, name: str, *wanted: str) -> list[list[Any]]:
    table = json.loads(outcome.stdout)["tables"][name]
    names = [column["name"] for column in table["columns"]]
    return [[row[index] for row in table["rows"]] for index in map(names.index, wanted)]


def check_summary(table: str) -> Check:
    def check(outcome: Outcome) -> None:
        counts, totals = columns(outcome, table, "count", "total_ns")
        assert [len(counts), sum(counts), sum(totals)] == outcome.answer[table]

    return check


def check_row(table: str, *wanted: str) -> Check:
    def check(outcome: Outcome) -> None:
        assert [values[0] for values in columns(outcome, table, *wanted)] == outcome.answer

    return check


def polars(job: str, table: str) -> list[Peer]:
    def check(outcome: Outcome) -> None:
        assert json.loads(outcome.stdout) == outcome.answer[table]

    return [Peer("polars", "gpu_peer.py", check, [job])]


def check_queue_peer(outcome: Outcome) -> None:
    assert json.loads(outcome.stdout) == outcome.answer


def events(name: str, shape: Shape, write: Callable[[Path, Shape], gpu.Events]) -> Input:
    def make(folder: Path) -> dict[str, list[int]]:
        answer = write(folder, shape)
        return {
            table: [len(rows), *map(sum, zip(*rows.values()))]
            for table, rows in vars(answer).items()
        }

    return Input(name, make)


def tables(name: str, shape: Shape) -> Input:
    return Input(name, lambda folder: gpu.write_gpu_tables(folder, shape))


def host_queue(name: str, batches: int) -> Input:
    def make(folder: Path) -> list[int]:
        fills = minddata.random_fills(batches)
        minddata.write_host_queue(folder, fills)
        return [batches, fills.count(0), fills.count(minddata.CAPACITY)]

    return Input(name, make)


def hccl(name: str, steps: int) -> Input:
    return Input(name, lambda folder: write_hccl(folder, steps, operators=350, rank=1))


def plan(name: str, nodes: int) -> Input:
    def make(folder: Path) -> list[int]:
        answer = write_plan(folder, nodes)
        return [max(answer.usage), answer.peak_position]

    return Input(name, make)


def case(source: Input, plugin: str, check: Check, **more: Any) -> Case:
    return Case(source.name, source, ["--plugins", plugin, "--json", "{input}"], check, **more)


def gpu_events(name: str, shape: Shape, **more: Any) -> Case:
    source = events(f"gpu-events{name}", shape, gpu.write_gpu_events)
    return case(source, "gpu-events", KERNELS, peers=polars("kernels", "kernels"), **more)


KERNELS, OPERATORS = check_summary("kernels"), check_summary("operators")
QUEUE = check_row("input_queues", "batches", "empty", "full")
LINK = check_row("links", "size_bytes", "duration_ns")
PEAK = check_row("memory_graphs", "peak_bytes", "peak_position")
FAST: dict[str, Any] = {"min_speedup": 2, "max_baseline": 4}

CASES = [
    gpu_events("-small", Shape()),
    gpu_events("-tenth", Shape(steps=40, operators=2000, kernel_names=300)),
    gpu_events("", Shape(400, 2000, 300), against="gpu-events-tenth", max_against=12, **FAST),
    gpu_events("-unsorted", Shape(400, 2000, 300, streams=300, shuffled=True), min_speedup=2),
    gpu_events("-long-names", Shape(20, 2000, 300, name_length=3000), **FAST),
    gpu_events("-million-names", Shape(1, 500_000, 500_000, 60, streams=500), min_speedup=2),
    case(events("cpu-ops-small", Shape(), gpu.write_cpu_events), "cpu-ops", OPERATORS),
    case(
        events("cpu-ops", Shape(steps=2000, operators=2000), gpu.write_cpu_events),
        "cpu-ops",
        OPERATORS,
        peers=polars("cpu", "operators"),
        **FAST,
    ),
    case(tables("gpu-tables-small", Shape()), "gpu-*", check_summary("operator_types")),
    case(
        tables("gpu-op-info", Shape(operators=500_000)),
        "gpu-op-info",
        OPERATORS,
        peers=polars("stored-operators", "operators"),
        **FAST,
    ),
    case(
        tables("gpu-cuda-activity", Shape(kernel_names=300_000)),
        "gpu-cuda-activity",
        KERNELS,
        peers=polars("stored-kernels", "kernels"),
        **FAST,
    ),
    case(host_queue("host-queue-small", 100), "input-pipeline", QUEUE),
    case(
        host_queue("host-queue", 800_000),
        "input-pipeline",
        QUEUE,
        peers=[Peer("polars", "host_queue_peer.py", check_queue_peer)],
        **FAST,
    ),
    case(hccl("hccl-small", 5), "cluster-files", LINK),
    case(hccl("hccl", 1500), "cluster-files", LINK),
    case(plan("memory-plan-tenth", 10_000), "memory-plan", PEAK),
    case(
        plan("memory-plan", 100_000),
        "memory-plan",
        PEAK,
        against="memory-plan-tenth",
        max_against=12,
    ),
]
CASES += [
    replace(
        alone, name=f"{alone.name}-all", args=["--json", "{input}"], max_baseline=None, against=None
    )
    for alone in CASES
    if alone.name in ("gpu-events", "cpu-ops")
]
