"""Writes a synthetic training job as one PyTorch Kineto trace per rank.

    answer = write_job(folder, Job(ranks=4, steps=3, slow_rank=2, cause="input"))
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .training import (
    COMMUNICATION_STREAM,
    COMPUTE_STREAM,
    MIB,
    US,
    Call,
    Group,
    Job,
    Rank,
    Task,
    simulate,
)

__all__ = ["Job", "answer_for", "write_job", "write_trace"]

BASE_TIME_NS = 1_735_632_360_000_000_000
FIRST_TS_NS = 4_200_000_000_000
DEVICES_PER_HOST = 8
DEVICE_BYTES = 40_960 * MIB
WEIGHT_BYTES = 18_432 * MIB
RESERVED_BYTES = 26_624 * MIB
FETCH = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"
# The name in the trace, and the NCCL kernel.
COLLECTIVES = {
    "all_reduce": ("allreduce", "ncclDevKernel_AllReduce_Sum_bf16_RING_LL"),
    "send": ("send", "ncclDevKernel_SendRecv"),
    "receive": ("recv", "ncclDevKernel_SendRecv"),
}


def microseconds(ns: int) -> str:
    return f"{ns // 1000}.{ns % 1000:03}"


def _describe(task: Task, group: Group) -> str:
    ranks = list(group.ranks[:30])  # PyTorch shortens long lists in this way
    listed = str(ranks) if len(ranks) == len(group.ranks) else f"{str(ranks)[:-1]}, ...]"
    elements = task.size_bytes // 2
    return (
        f',"Collective name":"{COLLECTIVES[task.kind][0]}","In msg nelems":{elements},'
        f'"Out msg nelems":{elements},"Group size":{len(group.ranks)},"dtype":"BFloat16",'
        f'"Process Group Name":"{group.name}","Process Group Description":"{group.role}",'
        f'"Process Group Ranks":"{listed}"'
    )


class _Trace:
    """The events of one rank, as JSON text."""

    def __init__(self, rank: Rank, describes_groups: bool, pieces: int) -> None:
        self.rank = rank
        self.describes_groups = describes_groups
        self.pieces = pieces
        self.device = rank.rank % DEVICES_PER_HOST
        self.pid = 4100 + rank.rank
        self.allocated = WEIGHT_BYTES

    def events(self) -> Iterator[str]:
        for number, call in enumerate(self.rank.calls, len(self.rank.tasks) + 1):
            yield from self._call(call, number)
        for number, task in enumerate(self.rank.tasks, 1):
            yield from self._task(task, number)

    def _span(
        self, category: str, name: str, start: int, end: int, args: str, stream: int = 0
    ) -> str:
        pid, tid = (self.device, stream) if stream else (self.pid, self.pid)
        return (
            f'{{"ph":"X","cat":"{category}","name":"{name}","pid":{pid},"tid":{tid},'
            f'"ts":{microseconds(FIRST_TS_NS + start)},"dur":{microseconds(end - start)},'
            f'"args":{{{args}}}}}'
        )

    def _call(self, call: Call, number: int) -> Iterator[str]:
        args = f'"External id":{number}'
        if call.kind == "synchronize":
            yield self._span("cpu_op", call.name, call.start, call.end, args)
            inside = call.start + US, call.end - US, f'{args},"correlation":{number}'
            yield self._span("cuda_runtime", "cudaStreamSynchronize", *inside)
        else:
            name = {"step": f"ProfilerStep#{call.name}", "input": FETCH}.get(call.kind, call.name)
            yield self._span("user_annotation", name, call.start, call.end, args)

    def _task(self, task: Task, number: int) -> Iterator[str]:
        operator, name, stream, described = task.operator, task.name, COMPUTE_STREAM, ""
        if task.group:
            operator, stream = "record_param_comms", COMMUNICATION_STREAM
            name = f"{COLLECTIVES[task.kind][1]}(ncclDevKernelArgsStorage<4096ul>)"
            described = _describe(task, task.group) if self.describes_groups else ""
        external = f'"External id":{number}'
        args = f'{external},"correlation":{number}'
        yield self._span("cpu_op", operator, task.called, task.returned, external + described)
        launch = "cudaMemcpyAsync" if task.kind == "copy" else "cudaLaunchKernel"
        begins = (task.called + task.returned * 2) // 3
        yield self._span("cuda_runtime", launch, begins, task.returned - US, args)

        args += f',"device":{self.device},"stream":{stream}'
        if task.kind == "copy":
            args += f',"bytes":{task.size_bytes}'
            yield self._span("gpu_memcpy", name, task.start, task.end, args, stream)
            return
        args += f',"grid":[{16 if task.group else 864},1,1],"block":[256,1,1]{described}'
        pieces = 1 if task.group else self.pieces
        cuts = [task.start + (task.end - task.start) * n // pieces for n in range(pieces + 1)]
        for start, end in zip(cuts, cuts[1:]):
            yield self._span("kernel", name, start, end, args, stream)
        if task.size_bytes and not task.group:
            yield self._allocation(task)

    def _allocation(self, task: Task) -> str:
        self.allocated += task.size_bytes
        return (
            f'{{"ph":"i","cat":"cpu_instant_event","s":"t","name":"[memory]","pid":{self.pid},'
            f'"tid":{self.pid},"ts":{microseconds(FIRST_TS_NS + task.called + US)},'
            f'"args":{{"Total Reserved":{max(RESERVED_BYTES, self.allocated)},'
            f'"Total Allocated":{self.allocated},"Bytes":{task.size_bytes},'
            f'"Device Id":{self.device},"Device Type":1}}}}'
        )


def write_trace(folder: Path, rank: Rank, describes_groups: bool = True, pieces: int = 1) -> None:
    """Older traces do not describe groups. `pieces` cuts up each kernel, to make a large trace."""
    trace = _Trace(rank, describes_groups, pieces)
    distributed: dict[str, Any] = dict(backend="nccl", rank=rank.rank, world_size=rank.job.ranks)
    if describes_groups:
        distributed["pg_config"] = [
            dict(pg_name=name, pg_desc=role, pg_size=len(ranks), ranks=list(ranks))
            for name, role, ranks in rank.groups
        ]
    device = dict(id=trace.device, name="Synthetic GPU", totalGlobalMem=DEVICE_BYTES, numSms=108)
    head = dict(
        schemaVersion=1,
        synthetic=True,
        deviceProperties=[device],
        distributedInfo=distributed,
        baseTimeNanoseconds=BASE_TIME_NS,
    )
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / f"synthetic-rank{rank.rank}.pt.trace.json", "w", encoding="utf-8") as file:
        file.write(json.dumps(head)[:-1] + ', "traceEvents": [\n')
        file.write(",\n".join(trace.events()))
        file.write("\n]}\n")


def answer_for(ranks: list[Rank]) -> dict[str, Any]:
    """What an analysis should find. Lists have one item per rank."""
    job = ranks[0].job
    collectives = [[task for task in rank.tasks if task.group] for rank in ranks]
    return {
        "slow_rank": job.slow_rank,
        "cause": None if job.slow_rank is None else job.cause,
        "clock_ahead_ns": [rank.clock_ahead_ns for rank in ranks],
        "compute_ns": [sum(t.end - t.start for t in r.tasks if t.kind == "compute") for r in ranks],
        "collectives": [len(tasks) for tasks in collectives],
        "communication_ns": [sum(task.end - task.start for task in tasks) for tasks in collectives],
        "wait_ns": [sum(task.waited for task in tasks) for tasks in collectives],
    }


def write_job(folder: Path, job: Job, describes_groups: bool = True) -> dict[str, Any]:
    """Writes every rank's trace into `folder` and returns `answer_for` them."""
    ranks = simulate(job)
    for rank in ranks:
        write_trace(folder, rank, describes_groups)
    return answer_for(ranks)
