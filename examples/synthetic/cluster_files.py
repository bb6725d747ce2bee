"""Synthetic per-rank summaries of a MindSpore cluster."""

import csv
import json
import random
from pathlib import Path


def write_hccl(
    folder: Path, steps: int, operators: int, rank: int, seed: int = 1
) -> tuple[int, int]:
    """All-reduces that read from the rank before. Returns that link's bytes and nanoseconds."""
    draw = random.Random(seed).getrandbits
    total_bytes = total_ns = 0

    def link(size: int, ns: int) -> dict[str, dict[str, list[float]]]:
        return {f"{rank - 1}-{rank}": {"SDMA": [ns / 1e6, size / 1e3, size / ns * 1e6]}}

    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f"hccl_raw_{rank}.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(
            "step_num communication_cost wait_cost link_info communication_operator_cost".split()
        )
        for step in [*map(str, range(1, steps + 1)), "-"]:
            transfers = [(512 + draw(20), 2_000 + draw(16)) for _ in range(operators)]
            size, ns = map(sum, zip(*transfers))
            costs = {
                f"stream_9_{index}_AllReduce-op{index}": [step, one[1] / 1e6, 0.01, link(*one)]
                for index, one in enumerate(transfers)
            }
            rows.writerow(
                [step, ns / 1e6, operators / 100, json.dumps(link(size, ns)), json.dumps(costs)]
            )
            if step != "-":
                total_bytes += size
                total_ns += ns
    return total_bytes, total_ns
