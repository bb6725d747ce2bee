"""Records one rank of a workload: record.py NAME FOLDER.

Beside the trace goes the answer, taken from the profiler's events in memory and not from the file.
"""

import json
import os
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import torch
from torch.autograd import DeviceType

from live.workloads import WORKLOADS


def answer_of(profile: Any) -> dict[str, Any]:
    events = profile.profiler.kineto_results.events()
    on_device = [e for e in events if e.device_type() == DeviceType.CUDA]
    on_host = [e for e in events if e.device_type() == DeviceType.CPU]
    operators = {e.correlation_id(): e.name() for e in on_host if e.linked_correlation_id() == 0}
    return {
        "torch": torch.__version__,
        "device": [
            {
                "name": e.name(),
                "start_ns": e.start_ns(),
                "duration_ns": e.duration_ns(),
                "stream": e.device_resource_id(),
                "correlation": e.correlation_id(),
                "operator": operators.get(e.linked_correlation_id()),
            }
            for e in on_device
            if not e.is_user_annotation()
        ],
        "annotations": Counter(e.name() for e in on_host if e.is_user_annotation()),
        "steps": {
            e.name().partition("#")[2]: e.duration_ns()
            for e in on_host
            if e.name().startswith("ProfilerStep#")
        },
        "peak_bytes": torch.cuda.max_memory_allocated(),
    }


def main() -> None:
    workload, folder = WORKLOADS[sys.argv[1]], Path(sys.argv[2])
    rank = os.environ["RANK"]
    step = workload.prepare()
    for _ in range(3):
        step()
    schedule = torch.profiler.schedule(wait=0, warmup=1, active=workload.steps, repeat=1)
    write = torch.profiler.tensorboard_trace_handler(str(folder / "input"), f"rank{rank}", True)
    with torch.profiler.profile(schedule=schedule, on_trace_ready=write, **workload.options) as run:
        for number in range(workload.steps + 1):
            if number == 1 and torch.cuda.is_available():
                torch.cuda.reset_peak_memory_stats()
            step()
            run.step()
    (folder / f"answer{rank}.json").write_text(json.dumps(answer_of(run)))
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


main()
