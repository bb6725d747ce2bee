"""Synthetic CANN exports: one seeded list of tasks, written in any of the vendor's forms."""

import json
import random
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

EPOCH_NS = 1_760_000_000_000_000_000
GROUP_ID = "5862276093215481612"  # the id of the communicator "group_name_0"
ELEMENTS = 1 << 20  # of FP32, in each all-reduce
LAUNCH_LEAD_NS = 30_000

# Type, core, and thousandths of the time in which the matrix, vector and load pipes are busy.
OPERATORS = [
    ("MatMulV3", "AI_CORE", 824, 0, 964),
    ("FlashAttentionScore", "MIX_AIC", 348, 522, 721),
    ("Add", "AI_VECTOR_CORE", 0, 52, 791),
    ("Cast", "AI_VECTOR_CORE", 0, 186, 552),
    ("RmsNormGrad", "MIX_AIV", 0, 613, 410),
    ("Mul", "AI_VECTOR_CORE", 0, 225, 930),
    ("Transpose", "AI_VECTOR_CORE", 0, 74, 388),
    ("Sort", "AI_CPU", 0, 0, 0),
]

HEADER = (
    "Step Id,Device_id,Model ID,Task ID,Stream ID,Name,Type,OP State,Accelerator Core,"
    "Start Time(us),Duration(us),Wait Time(us),Block Dim,Mix Block Dim,HF32 Eligible,Input Shapes,"
    "Input Data Types,Input Formats,Output Shapes,Output Data Types,Output Formats,Context ID,"
    "aicore_time(us),aic_total_cycles,aic_mac_time(us),aic_mac_ratio,aic_scalar_time(us),"
    "aic_scalar_ratio,aic_mte1_time(us),aic_mte1_ratio,aic_mte2_time(us),aic_mte2_ratio,"
    "aic_fixpipe_time(us),aic_fixpipe_ratio,aic_icache_miss_rate,aiv_time(us),aiv_total_cycles,"
    "aiv_vec_time(us),aiv_vec_ratio,aiv_scalar_time(us),aiv_scalar_ratio,aiv_mte2_time(us),"
    "aiv_mte2_ratio,aiv_mte3_time(us),aiv_mte3_ratio,aiv_icache_miss_rate,cube_utilization(%)"
)


@dataclass(frozen=True)
class Shape:
    tasks: int = 400
    tasks_per_step: int = 2500
    streams: int = 2
    distinct_names: bool = False
    name_padding: int = 0
    shuffled: bool = False
    seed: int = 1


class Task(NamedTuple):
    number: int
    step: int
    name: str
    operator: int | None  # an index into OPERATORS; None for an all-reduce
    stream: int
    start: int
    duration: int


def make_tasks(shape: Shape) -> list[Task]:
    """Compute tasks follow one another; every fortieth task is an all-reduce beside them."""
    rng = random.Random(shape.seed)
    tasks = []
    now = communication_end = EPOCH_NS
    for number in range(shape.tasks):
        step = 1 + number // shape.tasks_per_step
        if number % shape.tasks_per_step == 0:
            now = max(now, communication_end) + 10 * LAUNCH_LEAD_NS
        now += 1 + rng.getrandbits(12)
        if number % 40 == 39:
            start = max(now, communication_end)
            communication_end = start + 1000 + rng.getrandbits(20)
            name = f"hcom_allReduce__{GROUP_ID[-3:]}_{number // 40}_1"
            tasks.append(Task(number, step, name, None, 0, start, communication_end - start))
            continue
        operator = rng.randrange(len(OPERATORS))
        kind = OPERATORS[operator][0]
        variant = number if shape.distinct_names else rng.getrandbits(3)
        name = f"aclnn{kind}_{'x' * shape.name_padding}{kind}AiCore{variant}_{kind}"
        duration = 1000 + rng.getrandbits(17)
        tasks.append(Task(number, step, name, operator, 2 + number % shape.streams, now, duration))
        now += duration
    if shape.shuffled:
        rng.shuffle(tasks)
    return tasks


def covered(tasks: Sequence[Task]) -> int:
    total = reached = 0
    for start, end in sorted((task.start, task.start + task.duration) for task in tasks):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total


def answer(tasks: Sequence[Task]) -> dict[str, Any]:
    compute = [task for task in tasks if task.operator is not None]
    communication = [task for task in tasks if task.operator is None]
    types: Counter[str] = Counter()
    for task in tasks:
        types[
            "all_reduce" if task.operator is None else OPERATORS[task.operator][0]
        ] += task.duration
    compute_ns = covered(compute)
    return {
        "types": dict(types),
        "steps": len({task.step for task in tasks}),
        "collectives": len(communication),
        "breakdown": {
            "total_ns": max(t.start + t.duration for t in tasks) - min(t.start for t in tasks),
            "compute_ns": compute_ns,
            "communication_ns": covered(communication),
            "exposed_communication_ns": covered(tasks) - compute_ns,
        },
    }


def micros(ns: int) -> str:
    return f"{ns // 1000}.{ns % 1000:03}"


def table_lines(tasks: Sequence[Task], device: int = 0) -> Iterator[str]:
    """The rows of kernel_details.csv, less HEADER."""
    tails = [
        f'40,0,NO,"""4096,1,2048;4096,1,1024;;""",DT_BF16;DT_BF16;INT64;INT64,ND;ND;ND;ND,'
        f'"""1,4096,1024""",DT_BF16,ND,N/A,183.87,5295467,151.425,{matrix / 1000},0.0,0.0,0.0,0.0,'
        f"0.0,0.0,0.0,0.0,0.001,40.296,2659547,0.139,{vector / 1000},1.948,0.0,31.87,{load / 1000},"
        "4.633,0.0,0.056,79.295\n"
        for _, _, matrix, vector, load in OPERATORS
    ]
    for number, step, name, operator, stream, start, duration in tasks:
        times = f"{micros(start)}\t,{micros(duration)},1.087"
        if operator is None:
            ids, what, tail = (
                "N/A,N/A",
                "hcom_allReduce_,N/A,COMMUNICATION",
                "0" + ",N/A" * 34 + "\n",
            )
        else:
            kind, core = OPERATORS[operator][:2]
            ids, what, tail = (
                f"{number % 65536},{stream}",
                f"{kind},dynamic,{core}",
                tails[operator],
            )
        yield f"{step},{device},4294967295,{ids},{name},{what},{times},{tail}"


def write_table(path: Path, tasks: Sequence[Task], device: int = 0) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write(HEADER + "\n")
        file.writelines(table_lines(tasks, device))


def host_steps(tasks: Sequence[Task]) -> dict[int, tuple[int, int]]:
    """Each step's range on the host, which runs ahead of the device."""
    steps: dict[int, tuple[int, int]] = {}
    for task in tasks:
        launch = task.start - LAUNCH_LEAD_NS
        first, last = steps.get(task.step, (launch, launch))
        steps[task.step] = (min(first, launch - 10), max(last, launch + 10))
    return steps


SCHEMA = """
CREATE TABLE STRING_IDS (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE NPU_INFO (id INTEGER, name TEXT);
CREATE TABLE ENUM_HCCL_DATA_TYPE (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE ENUM_API_TYPE (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE STEP_TIME (id INTEGER, startNs INTEGER, endNs INTEGER);
CREATE TABLE TASK (startNs INTEGER, endNs INTEGER, deviceId INTEGER, connectionId INTEGER,
    globalTaskId INTEGER, taskType INTEGER, streamId INTEGER, taskId INTEGER, modelId INTEGER);
CREATE TABLE COMPUTE_TASK_INFO (name INTEGER, globalTaskId INTEGER PRIMARY KEY, blockDim INTEGER,
    taskType INTEGER, opType INTEGER, inputShapes INTEGER);
CREATE TABLE COMMUNICATION_OP (opName INTEGER, startNs INTEGER, endNs INTEGER, connectionId INTEGER,
    groupName INTEGER, opId INTEGER PRIMARY KEY, dataType INTEGER, count NUMERIC);
CREATE TABLE CANN_API (startNs INTEGER, endNs INTEGER, type INTEGER, globalTid INTEGER,
    connectionId INTEGER PRIMARY KEY, name INTEGER);
INSERT INTO ENUM_HCCL_DATA_TYPE VALUES (4, 'FP32');
INSERT INTO ENUM_API_TYPE VALUES (10000, 'node');
"""


def write_database(path: Path, tasks: Sequence[Task], device: int = 0) -> None:
    strings: dict[str, int] = {}

    def key(text: str) -> int:
        return strings.setdefault(text, len(strings))

    tables: dict[str, list[tuple[Any, ...]]] = {
        "NPU_INFO": [(device, "Ascend910B")],
        "STEP_TIME": [(step, *times) for step, times in host_steps(tasks).items()],
    }

    def add(table: str, *row: int) -> None:
        tables.setdefault(table, []).append(row)

    for number, _, name, operator, stream, start, duration in tasks:
        end = start + duration
        kind = key("SDMA" if operator is None else "KERNEL_AICORE")
        add("TASK", start, end, device, number, number, kind, stream, number % 65536, 0xFFFFFFFF)
        launch = start - LAUNCH_LEAD_NS
        add("CANN_API", launch, launch + 5, 10000, 7 << 32 | 9, number, key("launch"))
        if operator is None:
            communicator = key("192.0.2.1%eth0_60000_0_1")
            add(
                "COMMUNICATION_OP", key(name), start, end, number, communicator, number, 4, ELEMENTS
            )
        else:
            kind, core = map(key, OPERATORS[operator][:2])
            add("COMPUTE_TASK_INFO", key(name), number, 40, core, kind, key('"4096,1,2048"'))
    tables["STRING_IDS"] = [(number, text) for text, number in strings.items()]
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("PRAGMA synchronous = OFF;" + SCHEMA)
        for table, rows in tables.items():
            database.executemany(
                f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows
            )


def timeline_events(tasks: Sequence[Task], device: int = 0) -> Iterator[str]:
    """Each event as JSON. The lanes are named last."""
    python, cann, hardware, hccl, overlap = 7, *((7 << 10 | n << 5) + device for n in range(1, 5))

    def event(name: str, pid: int, tid: int, start: int, duration: int, rest: str = "") -> str:
        return (
            f'{{"name": "{name}", "pid": {pid}, "tid": {tid}, "ts": "{micros(start)}", '
            f'"dur": {micros(duration)}, {rest}"ph": "X"}}'
        )

    for step, (start, end) in host_steps(tasks).items():
        yield event(f"ProfilerStep#{step}", python, 9, start, end - start, '"cat": "cpu_op", ')
    for number, _, name, operator, stream, start, duration in tasks:
        launch = start - LAUNCH_LEAD_NS
        connection = f'"connection_id": {number}'
        yield event("aten::op", python, 9, launch - 2, 9, '"cat": "cpu_op", "args": {}, ')
        yield (
            f'{{"ph": "s", "name": "torch_to_npu", "id": {start}, "pid": {python}, "tid": 9, '
            f'"ts": "{micros(launch - 2)}", "cat": "async_npu"}}'
        )
        yield event(
            "Node@launch", cann, 9, launch, 5, f'"args": {{"level": "node", {connection}}}, '
        )
        core = "SDMA" if operator is None else OPERATORS[operator][1]
        args = (
            f'"args": {{"Model Id": 4294967295, "Task Type": "{core}", "Physic Stream Id": '
            f'{stream}, "Task Id": {number % 65536}, "Batch Id": 0, {connection}}}, '
        )
        yield event(core if operator is None else name, hardware, stream, start, duration, args)
        if operator is None:
            args = f'"args": {{{connection}, "data_type": "FP32", "count": {ELEMENTS}}}, '
            yield event(name, hccl, 0, start, duration, args)
            yield event("Memcpy", hccl, 1, start, duration, '"args": {"src rank": 0}, ')
        yield event(
            "Communication" if operator is None else "Computing", overlap, 0, start, duration
        )

    def label(what: str, pid: int, tid: int, **args: str) -> str:
        return json.dumps({"name": what, "pid": pid, "tid": tid, "args": args, "ph": "M"})

    yield label("process_name", python, 0, name="Python")
    yield label("process_name", cann, 0, name="CANN")
    for pid, name in (hardware, "Ascend Hardware"), (hccl, "HCCL"), (overlap, "Overlap Analysis"):
        yield label("process_name", pid, 0, name=name)
        yield label("process_labels", pid, 0, labels=f"NPU {device}")
    yield label("thread_name", hccl, 0, name="Group 0 Communication")
    yield label("thread_name", hccl, 1, name="Plane 0")


def write_timeline(path: Path, tasks: Sequence[Task], device: int = 0) -> None:
    with path.open("w", encoding="utf-8") as file:
        for index, event in enumerate(timeline_events(tasks, device)):
            file.write((", " if index else "[") + event)
        file.write("]")


def write_communication(path: Path, tasks: Sequence[Task], device: int = 0) -> None:
    """In communication.json every all-reduce spends a tenth of a millisecond moving 4.194304 MB."""
    moved = {
        "Transit Size(MB)": 4 * ELEMENTS / 1e6,
        "Transit Time(ms)": 0.1,
        "Size Distribution": {},
    }
    unused = {"Transit Size(MB)": 0, "Transit Time(ms)": 0, "Size Distribution": {}}
    bandwidth = {"RDMA": unused, "HCCS": moved, "PCIE": unused, "SDMA": moved, "SIO": unused}
    steps: dict[str, dict[str, dict[str, Any]]] = {}
    for task in tasks:
        if task.operator is None:
            times = {
                "Start Timestamp(us)": task.start / 1000,
                "Elapse Time(ms)": task.duration / 1e6,
                "Transit Time(ms)": 0.1,
                "Wait Time(ms)": 0,
            }
            entries = steps.setdefault(f"step{task.step}", {"p2p": {}, "collective": {}})
            entries["collective"][f"{task.name}@{GROUP_ID}"] = {
                "Communication Time Info": times,
                "Communication Bandwidth Info": bandwidth,
            }
    path.write_text(json.dumps(steps))


def write_memory(path: Path, tasks: Sequence[Task], device: int = 0) -> None:
    """In memory_record.csv the framework holds 1 to 1,000 MiB and the graph engine 24 more."""
    with path.open("w", encoding="utf-8") as file:
        file.write("Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type\n")
        for task in tasks:
            held, time = 1 + task.number % 1000, micros(task.start)
            file.write(f"PTA,{time}\t,{held}.0,1452.0,NPU:{device}\n")
            file.write(f"PTA+GE,{time}\t,{held + 24}.0,1526.75,NPU:{device}\n")


WRITERS = {
    "table": ("kernel_details.csv", write_table),
    "database": ("ascend_pytorch_profiler_{rank}.db", write_database),
    "timeline": ("trace_view.json", write_timeline),
    "communication": ("communication.json", write_communication),
    "memory": ("memory_record.csv", write_memory),
}


def write_rank(
    job: Path, shape: Shape = Shape(), sources: Sequence[str] = ("table",), rank: int = 0
) -> dict[str, Any]:
    """Writes job/rank<N>_ascend_pt with those of WRITERS, and returns the right answer."""
    output = job / f"rank{rank}_ascend_pt" / "ASCEND_PROFILER_OUTPUT"
    output.mkdir(parents=True)
    (output.parent / f"profiler_info_{rank}.json").write_text(json.dumps({"rank_id": rank}))
    tasks = make_tasks(shape)
    for source in sources:
        name, write = WRITERS[source]
        write(output / name.format(rank=rank), tasks, rank % 8)
    return answer(tasks)


def write_slices(folder: Path, shape: Shape, slices: int) -> dict[str, Any]:
    """Writes msprof's layout with op_summary in slices, and returns the right answer."""
    output = (
        folder / "PROF_000001_20251009120000000_SYNTHETICCAPTURE" / "mindstudio_profiler_output"
    )
    output.mkdir(parents=True)
    tasks = make_tasks(shape)
    for index in range(slices):
        part = tasks[index * len(tasks) // slices : (index + 1) * len(tasks) // slices]
        write_table(output / f"op_summary_slice_{index}_20251009120500.csv", part)
    return answer(tasks)
