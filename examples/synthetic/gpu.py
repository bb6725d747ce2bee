"""Synthetic captures of MindSpore's GPU and CPU back ends: event files and stored totals."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

GPU_START_NS = 1_724_000_000_000_000_000
HOST_START_NS = 5_000_000_000_000_000
TYPES = ["Conv2D", "MatMul", "BatchNorm", "ReLU", "Add", "Cast", "Softmax", "Transpose"]

OPERATORS_HEADER = (
    "op_side,op_type,op_name,op_full_name,op_occurrences,op_total_time(us),op_avg_time(us),"
    "total_proportion,cuda_activity_cost_time(us),cuda_activity_call_count"
)
TYPES_HEADER = "op_type,type_occurrences,total_time(us),total_proportion,avg_time(us)"
KERNELS_HEADER = (
    "name,type,op_full_name,stream_id,block_dim,grid_dim,occurrences,total_duration(us),"
    "avg_duration(us),max_duration(us),min_duration(us)"
)


@dataclass(frozen=True)
class Shape:
    """Each operator runs once a step and launches one kernel. Operators share kernel names."""

    steps: int = 10
    operators: int = 24
    kernel_names: int = 6
    name_length: int = 120
    streams: int = 2
    shuffled: bool = False  # the writers group launches by name, in order of time
    seed: int = 1


@dataclass(frozen=True)
class Events:
    """The right answer for a set of event files, as [count, total_ns]."""

    operators: dict[str, list[int]]
    kernels: dict[tuple[str, str], list[int]]  # by name and operator


def operator_name(index: int) -> str:
    return f"Default/network-Synthetic/{index // 8}-Block/{TYPES[index % len(TYPES)]}-op{index}"


def kernel_name(index: int, length: int) -> str:
    return f"synthetic_{index}<float, 4>(" + "float const*, " * (length // 14 - 2) + "int)"


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(line + "\n" for line in lines)


def executions(shape: Shape, operator: int, origin: int) -> list[tuple[int, int]]:
    """(start_ns, duration_ns). Durations have at most the six digits that the writers keep."""
    draw = random.Random(shape.seed * 1_000_003 + operator).getrandbits
    slot = 200_000
    return [
        (origin + (step * shape.operators + operator) * slot + draw(12), 20_000 + draw(17))
        for step in range(shape.steps)
    ]


def write_gpu_events(folder: Path, shape: Shape = Shape(), device: int = 0) -> Events:
    """The two event files and the clock file."""
    answer = Events({}, {})
    lines, launches = [], []
    for index in sorted(range(shape.operators), key=lambda index: index % shape.kernel_names):
        name, runs = operator_name(index), executions(shape, index, GPU_START_NS)
        kernel = kernel_name(index % shape.kernel_names, shape.name_length)
        stream = 7 + index % shape.kernel_names % shape.streams
        lines.append(f"{name};GpuOps;" + "".join(f"{at},{ns / 1e3:g} " for at, ns in runs))
        launches += [
            (index % shape.kernel_names, f"{kernel};{stream};{at + 5_000};{ns // 2 / 1e3:g}")
            for at, ns in runs
        ]
        answer.operators[name] = [len(runs), sum(ns for _, ns in runs)]
        answer.kernels[kernel, name] = [len(runs), sum(ns // 2 for _, ns in runs)]
    if shape.shuffled:
        random.Random(shape.seed).shuffle(launches)
    else:
        launches.sort()
    write_lines(folder / f"gpu_op_execute_timestamp_{device}.txt", lines)
    write_lines(folder / f"activity_execute_timestamp_{device}.txt", (line for _, line in launches))
    write_lines(
        folder / f"start_time_{device}.txt",
        [f"host_monotonic_raw_time(ns): {HOST_START_NS}", f"gpu_start_time(ns): {GPU_START_NS}"],
    )
    return answer


def write_cpu_events(folder: Path, shape: Shape = Shape(), rank: int = 0) -> Events:
    """The form with thread numbers, of which there are `shape.streams`."""
    answer = Events({}, {})
    lines = []
    for index in range(shape.operators):
        name, runs = operator_name(index), executions(shape, index, HOST_START_NS)
        thread = index % shape.streams
        items = "".join(f"{at},{ns / 1e6:g},{thread} " for at, ns in runs)
        lines.append(f"{name};HostCpuOps;{items}")
        answer.operators[name] = [len(runs), sum(ns for _, ns in runs)]
    write_lines(folder / f"cpu_op_execute_timestamp_{rank}.txt", lines)
    return answer


def write_gpu_tables(folder: Path, shape: Shape = Shape(), device: int = 0) -> dict[str, list[int]]:
    """The three tables of totals. Returns [rows, count, total_ns] by the table that each fills."""
    draw = random.Random(shape.seed).getrandbits
    answer = {table: [0, 0, 0] for table in ("operators", "operator_types", "kernels")}

    def stored(table: str, count: int, total_ns: int) -> str:
        text = f"{total_ns / 1e3:g}"
        figures = [1, count, int(Decimal(text) * 1000)]
        answer[table] = [old + new for old, new in zip(answer[table], figures)]
        return f"{count},{text}"

    means = [20_000 + draw(17) for _ in range(shape.operators)]
    whole, steps = sum(means), shape.steps
    rows = [OPERATORS_HEADER]
    for index, mean in enumerate(means):
        name = operator_name(index)
        rows.append(
            f"Device,{TYPES[index % len(TYPES)]},{name.rpartition('/')[2]},{name},"
            f"{stored('operators', steps, steps * mean)},{mean / 1e3:g},{mean / whole:g},"
            f"{steps * mean / 2e3:g},{steps}"
        )
    write_lines(folder / f"gpu_op_detail_info_{device}.csv", rows)

    rows = [TYPES_HEADER]
    for index, name in enumerate(TYPES[: shape.operators]):
        own = means[index :: len(TYPES)]
        rows.append(
            f"{name},{stored('operator_types', steps * len(own), steps * sum(own))},"
            f"{sum(own) / whole:g},{sum(own) / len(own) / 1e3:g}"
        )
    write_lines(folder / f"gpu_op_type_info_{device}.csv", rows)

    rows = [KERNELS_HEADER]
    for index in range(shape.kernel_names):
        mean = 2_000 + draw(16)
        rows.append(
            f'"{kernel_name(index, shape.name_length)}",cuLaunchKernel,{operator_name(index)},'
            f'{7 + index % shape.streams},"256,1,1","{index % 80 + 1},1,1",'
            f"{stored('kernels', steps, steps * mean)},{mean / 1e3:g},"
            f"{(mean + 100) / 1e3:g},{(mean - 100) / 1e3:g}"
        )
    write_lines(folder / f"gpu_activity_data_{device}.csv", rows)
    return answer
