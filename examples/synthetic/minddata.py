"""Synthetic files of MindData, MindSpore's data loader."""

import json
import random
from collections.abc import Sequence
from pathlib import Path

from .gpu import GPU_START_NS, write_lines

CAPACITY = 16


def write_host_queue(
    folder: Path, fills: Sequence[int], name: str = "device_queue_profiling_0.txt"
) -> None:
    """A batch every 10 ms from 15 ms on. It waits 7 ms if the queue is empty; its push takes 1."""
    lines = []
    for batch, fill in enumerate(fills, start=1):
        wait, stamp = 0 if fill else 7, 5 + 10 * batch
        lines += [
            f"0 1 {batch} 1 {stamp}",
            f"0 2 {batch} {wait + 1} {stamp}",
            f"0 0 {batch} {wait} {stamp}",
            f"1 {CAPACITY} {batch} {fill} {stamp}",
        ]
    write_lines(folder / name, lines)


def write_device_queue(folder: Path, fills: Sequence[int]) -> None:
    """The GPU's fetches. One waits 3 ms if the queue is empty, else 1 µs."""
    starts = range(GPU_START_NS, GPU_START_NS + len(fills) * 10**7, 10**7)
    write_lines(
        folder / "minddata_getnext_profiling_0.txt",
        (
            f"GetNext {start} {start + (1_000 if fill else 3_000_000)} {fill}"
            for start, fill in zip(starts, fills)
        ),
    )


def write_pipeline(
    folder: Path, stages: Sequence[tuple[str, Sequence[int] | None]], capacity: int = CAPACITY
) -> None:
    """A chain of (type, sampled fill levels), last stage first. None is a stage with no queue."""
    operators = [
        {
            "op_id": index,
            "op_type": kind,
            "num_workers": 4,
            "children": [index + 1] if index + 1 < len(stages) else None,
            "metrics": (
                None if fills is None else {"output_queue": {"length": capacity, "size": fills}}
            ),
        }
        for index, (kind, fills) in enumerate(stages)
    ]
    document = {"sampling_interval": 10, "op_info": operators}
    write_lines(folder / "pipeline_profiling_0.json", [json.dumps(document)])


def random_fills(count: int, seed: int = 1) -> list[int]:
    return random.Random(seed).choices(range(CAPACITY + 1), k=count)
