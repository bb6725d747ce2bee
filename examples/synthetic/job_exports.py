"""Writes a synthetic training job as Ascend's tools would have recorded it."""

import json
from pathlib import Path

from .job import BASE_TIME_NS, microseconds
from .training import COMPUTE_STREAM, Rank, Task

HCCL_NAMES = {"all_reduce": "allReduce", "send": "send", "receive": "receive"}
TASK_HEADER = "Step Id,Name,Type,Accelerator Core,Stream ID,Start Time(us),Duration(us)"
STEP_HEADER = (
    "step_num,start_point,end_point,total,fp_point,bp_point,iteration_interval,fp_and_bp,tail"
)


def _task_row(task: Task) -> str:
    what = f"{task.operator},{task.operator},AI_CORE,{COMPUTE_STREAM}"
    if task.group:
        kind = f"hcom_{HCCL_NAMES[task.kind]}_"
        what = f"{kind}_{int(task.group.name) % 1000:03}_{task.sequence}_1,{kind},HCCL,N/A"
    times = f"{microseconds(BASE_TIME_NS + task.start)}\t,{microseconds(task.end - task.start)}"
    return f"{task.step},{what},{times}"


def write_cann(folder: Path, rank: Rank) -> None:
    """The device's tasks as torch_npu exports them. It shows nothing of the host."""
    root = folder / f"synthetic{rank.rank}_ascend_pt"
    output = root / "ASCEND_PROFILER_OUTPUT"
    output.mkdir(parents=True)
    tasks = sorted((task for task in rank.tasks if task.kind != "copy"), key=lambda t: t.start)
    (output / "kernel_details.csv").write_text("\n".join([TASK_HEADER, *map(_task_row, tasks), ""]))
    (root / f"profiler_info_{rank.rank}.json").write_text(json.dumps({"rank_id": rank.rank}))
    settings = dict(
        rank=rank.rank, world_size=rank.job.ranks, pipeline_model_parallel_size=rank.job.stages
    )
    (root / "profiler_metadata.json").write_text(json.dumps({"distributed_args": settings}))


def write_step_trace(folder: Path, number: int, phases: list[tuple[int, int, int]]) -> None:
    """MindSpore's step summary of one rank, from each step's interval, passes and tail in ns."""
    lines = [STEP_HEADER]
    start = 10**10 * (number + 1)  # each machine counts from its own start
    for step, phase in enumerate(phases, 1):
        interval, passes, tail = (ns // 10 for ns in phase)
        end = start + interval + passes + tail
        cells = step, start, end, end - start, start + interval, end - tail, interval, passes, tail
        lines.append(",".join(map(str, cells)))
        start = end
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"step_trace_raw_{number}_detail_time.csv").write_text("\n".join([*lines, ""]))


def phases_of(rank: Rank) -> list[tuple[int, int, int]]:
    """For `write_step_trace`. The backward pass ends where the last gradients are ready."""
    phases = []
    start = rank.clock_ahead_ns
    for step in range(1, rank.job.steps + 1):
        kernels = [task for task in rank.tasks if task.step == step and task.kind == "compute"]
        forward, backward, end = (
            kernels[0].start,
            kernels[-1 - rank.job.layers].end,
            kernels[-1].end,
        )
        phases.append((forward - start, backward - forward, end - backward))
        start = end
    return phases
