"""Synthetic memory plans. They are written in protobuf's text format and encoded by protoc."""

import random
import subprocess
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

SCHEMA = Path(__file__).with_name("memory_usage.proto")
STATIC_BYTES = 1 << 30


@dataclass(frozen=True)
class Plan:
    """The right answer."""

    usage: list[int]  # bytes at each position
    peak_position: int
    live_at_peak: int  # tensors


def encode(text: str, schema: Path = SCHEMA) -> bytes:
    """A `Memory` message, from its text format."""
    command = ["protoc", "--encode=Memory", f"--proto_path={schema.parent}", schema.name]
    return subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True).stdout


def write_plan(
    folder: Path, nodes: int = 50, tensors_per_node: int = 5, seed: int = 1, rank: int = 0
) -> Plan:
    """One graph shaped like training: forward outputs live until their mirror image runs."""
    rng = random.Random(seed)
    parts = [f"total_mem: {1 << 40} graph_mem {{ graph_id: 1 static_mem: {STATIC_BYTES}"]
    changes = [0] * (nodes + 1)
    lives = []
    for position in range(nodes):
        first = position * tensors_per_node
        *outputs, workspace = range(first, first + tensors_per_node)
        parts.append(
            f'node_mems {{ node_name: "Synthetic-op{position}" node_id: {position} '
            f"input_tensor_id: {max(first - 2, 0)} output_tensor_id: {outputs} "
            f"workspace_tensor_id: {workspace} }}"
        )
        for tensor in [*outputs, workspace]:
            size, kind, end = 512 * rng.randint(1, 4096), "Common", position + rng.randint(0, 3)
            if tensor == workspace:
                kind, end = "Workspace", position
            elif tensor == first:
                end = max(nodes - 1 - position, position)
            end = min(end, nodes - 1)
            parts.append(
                f'tensor_mems {{ tensor_id: {tensor} size: {size} type: "{kind}" '
                f'life_start: {position} life_end: {end} life_long: "LifeLongNone" }}'
            )
            changes[position] += size
            changes[end + 1] -= size
            lives.append((position, end))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"memory_usage_{rank}.pb").write_bytes(encode("\n".join([*parts, "}"])))
    usage = [STATIC_BYTES + live for live in accumulate(changes[:-1])]
    peak = usage.index(max(usage))
    return Plan(usage, peak, sum(start <= peak <= end for start, end in lives))
