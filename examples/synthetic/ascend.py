"""Synthetic raw Ascend captures: single records for tests, and whole files of any size."""

import random
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

START, END = 0, 1
NS_PER_TICK = 10
_RECORD = struct.Struct("<BBHHHQI44x")
_LABELS = ("Start of task", "End of task")
_HEADING = (
    "====================45 HWTS data====================\n"
    "Type           cnt  Core_ID  Block_ID  Task_ID  Cycle_counter   Stream_ID\n"
)

Event = tuple[int, int, int, int]  # type, stream, task, tick


def task_log(events: Iterable[Event], first_sequence: int = 0) -> bytes:
    return b"".join(
        _RECORD.pack(kind | number % 16 << 4, 0, 0x6BD3, 0, task, tick, stream)
        for number, (kind, stream, task, tick) in enumerate(events, first_sequence)
    )


def _text_lines(events: Iterable[Event]) -> str:
    return "".join(
        f"{_LABELS[kind]:<14} {number % 16:<4} 0        0         "
        f"{f'{stream}_{task}':<8} {tick:<15} {stream}\n"
        for number, (kind, stream, task, tick) in enumerate(events)
    )


def task_record(name: str | int, stream: int, task: int, graph: int = 0) -> bytes:
    """A binary Framework task. A number for a name is a key into hash_dic."""
    field = struct.pack("<8xQ", name) if isinstance(name, int) else b"\1" * 8 + name.encode()
    return struct.pack("<HHI128s64s20xIIII20x", 0x5A5A, 23, 0, field, b"\1", 1, graph, stream, task)


def training_mark(tag: int, tick: int, stream: int = 0) -> bytes:
    return struct.pack("<QHHQ", tag, 0, stream, tick)


def track_mark(tag: int, tick: int, stream: int = 0, task: int = 0, graph: int = 0) -> bytes:
    return struct.pack("<BBH4xQQQHHH2x", 0, 10, 40, tick, 0, graph, stream, task, tag)


def write_task_log(
    folder: Path,
    size_bytes: int,
    operators: int = 4000,
    streams: int = 8,
    slices: int = 1,
    text: bool = False,
    seed: int = 1,
) -> dict[str, Any]:
    """Whole steps, in which each operator runs once and the streams overlap. Returns the totals."""
    rng = random.Random(seed)
    clocks = [0] * streams
    step: list[Event] = []
    names = []
    step_ticks = 0
    for index in range(operators):
        stream, task = index % streams, index // streams
        start, ticks = clocks[stream] + rng.randint(1, 50), rng.randint(100, 5000)
        clocks[stream] = start + ticks
        step_ticks += ticks
        step += [(START, stream, task, start), (END, stream, task, start + ticks)]
        kind = ("Conv2D", "MatMul", "Add", "ReLU", "Cast")[index % 5]
        names.append(f"Default/network/layer{index // 50}/{kind}-op{index} 32 {task} {stream}\n")
    step.sort(key=lambda event: event[3])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "Framework.host.vm.task_desc_info.0.slice_0").write_text("".join(names))

    steps = max(1, size_bytes // (_RECORD.size * len(step)))
    origins = [10**12 + number * (max(clocks) + 100) for number in range(steps)]
    if text:
        with open(folder / "output_format_data_hwts_0.txt", "w") as file:
            file.write(_HEADING)
            for origin in origins:  # needs a multiple of 8 operators, to keep the sequence
                file.write(_text_lines((k, s, t, origin + tick) for k, s, t, tick in step))
            file.write("\n")
    else:
        _write_steps(folder, step, origins, slices)
    return {
        "operators": operators,
        "executions": operators * steps,
        "total_ns": step_ticks * steps * NS_PER_TICK,
    }


def _write_steps(folder: Path, step: Sequence[Event], origins: Sequence[int], slices: int) -> None:
    # A step as one huge integer, so that a single addition moves all its ticks.
    one_tick = int.from_bytes(_RECORD.pack(0, 0, 0, 0, 0, 1, 0) * len(step), "little")
    templates: dict[int, int] = {}
    for number, origin in enumerate(origins):
        sequence = number * len(step) % 16
        if sequence not in templates:
            templates[sequence] = int.from_bytes(task_log(step, sequence), "little")
        moved = templates[sequence] + one_tick * origin
        with open(folder / f"hwts.data.0.slice_{number * slices // len(origins)}", "ab") as file:
            file.write(moved.to_bytes(_RECORD.size * len(step), "little"))


def write_input_waits(folder: Path, count: int) -> dict[str, Any]:
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "DATA_PREPROCESS.AICPUMI.0.slice_0", "w") as file:
        for index in range(count):
            start = 10**11 + 1000 * index
            file.write(
                f"Node:GetNext_dequeue_wait, queue size:{index % 4}, "
                f"Run start:{start}, Run end:{start + index % 7}\0"
            )
    return {"waits": count, "wait_ns": sum(index % 7 for index in range(count)) * 1000}


def write_aicpu_tasks(folder: Path, count: int) -> dict[str, Any]:
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "DATA_PREPROCESS.AICPU.0.slice_0", "w") as file:
        for index in range(count):
            us = 10**10 + 1000 * index
            file.write(
                f"[{us}] Node:Op{index % 20}, Run tart:{us} {us}00, Run end:{us + 9} {us + 9}00\0"
                f"Thread[ 1] process device[0]:aicpu[ 0] task end, tickDrvTopHalf={us - 5}00,"
                f"tickDrvBottomHalf={us - 4}00, tickBeforeRun={us}00,tickAfterRun={us + 10}00, "
                "dispatchTime=5 us, totalTime=15 us.\0"
            )
    return {"total_ns": count * 15_000}


def write_step_marks(folder: Path, steps: int, collectives: int = 20) -> dict[str, Any]:
    folder.mkdir(parents=True, exist_ok=True)
    step_ticks = 100 * collectives + 200
    marks = [(1, 10), *((3 + i, 50 + 50 * i) for i in range(2 * collectives))]
    marks += [(2, step_ticks - 50), (255, step_ticks)]
    with open(folder / "training_trace.46.dev.profiler_default_tag.0.slice_0", "wb") as file:
        for step in range(steps):
            file.write(b"".join(training_mark(tag, step * step_ticks + at, 5) for tag, at in marks))
    return {"steps": steps, "mean_ns": step_ticks * NS_PER_TICK}
