"""Synthetic MindSpore files that describe a run: shapes, settings, host phases and stored steps.

Each function returns the sum of the figure that it names.
"""

import json
from pathlib import Path

from .gpu import TYPES, operator_name, write_lines


def write_graph(folder: Path, operators: int) -> int:
    """graph_desc_info, with two inputs and an output each. The number of operators."""
    tensors = " ".join(
        f'{side}_id:{n} {side}_format:NC1HWC0 {side}_data_type:43 {side}_shape:"32,{{0}},7,7,16"'
        for side, n in (("input", 0), ("input", 1), ("output", 0))
    )
    write_lines(
        folder / "Framework.host.vm.graph_desc_info.0.slice_0",
        (
            f"op_name:{operator_name(n)} op_type:{TYPES[n % 8]} {tensors.format(n % 64 + 1)}"
            for n in range(operators)
        ),
    )
    return operators


def write_stored_graph(folder: Path, operators: int) -> int:
    """The same as framework_raw_0.csv."""
    tensor = {"format": "NC1HWC0", "data_type": "NUMBER_TYPE_FLOAT32", "shape": "32,#,7,7,16"}
    info = json.dumps(dict.fromkeys(("input_0", "input_1", "output_0"), tensor)).replace('"', '""')
    rows = (
        f'{n},1,32,{operator_name(n)},{TYPES[n % 8]},"{info.replace("#", str(n % 64 + 1))}"'
        for n in range(operators)
    )
    header = "task_id,stream_id,block_dim,full_op_name,op_type,op_info"
    write_lines(folder / "framework_raw_0.csv", [header, *rows])
    return operators


def write_executed_shapes(folder: Path, steps: int, operators: int = 1000) -> int:
    """gpu_framework_0.txt. The number of executions."""
    step = "\n".join(
        f"{TYPES[n % 8]};{TYPES[n % 8]}-op{n};1;input_1:(32, {n % 64 + 1}, 7, 7);input_2:();"
        for n in range(operators)
    )
    write_lines(folder / "gpu_framework_0.txt", [step] * steps)
    return steps * operators


def write_dynamic_shapes(folder: Path, steps: int, operators: int = 200) -> int:
    """The number of executions."""
    runs = [
        {"op_side": "gpu", "op_type": "Add", "op_name": f"Add-op{n}", "dur": 2.5 + n}
        | {"shape_info": [f"[32, {n % 64 + 1}, 7, 7]"] * 2}
        for n in range(operators)
    ]
    document = {"operator": {str(step + 1): runs for step in range(steps)}}
    write_lines(folder / "dynamic_shape_info_0.json", [json.dumps(document)])
    return steps * operators


def write_host_phases(folder: Path, phases: int) -> int:
    """Their nanoseconds."""
    header = "tid,pid,module_name,event,stage,start_end,memory_usage(kB),time_stamp(us)"
    rows = (
        f"{n % 4},9,Kernel,Launch,Stage{n % 50},{end},4096,{17 * 10**14 + 10 * n + 7 * end}"
        for n in range(phases)
        for end in (0, 1)
    )
    write_lines(folder / "host_info" / "host_info_0.csv", [header, *rows])
    return phases * 7000


def write_settings(folder: Path, ranks: int) -> int:
    """profiler_info_N.json. The ranks."""
    for rank in range(ranks):
        settings = {"context_mode": "graph", "rank_id": str(rank), "rank_size": ranks}
        write_lines(folder / f"profiler_info_{rank}.json", [json.dumps(settings)])
    return sum(range(ranks))


def write_cluster_steps(folder: Path, ranks: int, steps: int) -> int:
    """The nanoseconds of computation."""
    rows = ["computation_time,communication_alone_time", *["122.7529,20.412075"] * (steps + 1)]
    for rank in range(ranks):
        write_lines(folder / f"gpu_cluster_analyse_data-parallel_1_{ranks}_{rank}.csv", rows)
    return ranks * steps * 122_752_900


def write_gpu_steps(folder: Path, steps: int, collectives: int = 20) -> int:
    """step_trace_profiling_0.txt, with a line for each step. The nanoseconds of all steps."""

    def line(at: int) -> str:
        marks = f"Default/A,{at} Default/B,{at + 100} Gradients/C,{at + 9000} Default/D,{at + 9900}"
        return marks + "".join(
            f" Default/AllReduce-op{n},{at + 200 + n},{at + 900 + n}" for n in range(collectives)
        )

    lines = (line(17 * 10**17 + 10_000 * step) for step in range(steps))
    write_lines(folder / "step_trace_profiling_0.txt", lines)
    return steps * 9900
