"""A synthetic PyTorch profiler trace of one GPU, of any size, with its right answer.

One step is drawn at random and repeated. Its text holds marks for the leading digits of times and
ids, so writing a step is two replacements and gigabytes take seconds.
"""

import gzip
import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Event = dict[str, Any]
Layout = Literal["profiler", "minified", "indented"]

STEP_NS = 100_000_000
BASE_NS = 1_751_410_836_000_000_000
FIRST_TIME = 14_192_473  # the leading digits of the first step's timestamps
TIME, STEP = "~", "^"  # the marks
PROCESS, MAIN_THREAD, BACKWARD_THREAD = 4711, 4711, 4790
OPERATORS = {
    "aten::linear": "aten::addmm",
    "aten::matmul": "aten::bmm",
    "aten::conv2d": "aten::cudnn_convolution",
    "aten::layer_norm": "aten::native_layer_norm",
    "aten::softmax": "aten::_softmax",
    "aten::dropout": "aten::native_dropout",
    "aten::relu": "aten::clamp_min",
}


@dataclass(frozen=True)
class Shape:
    layout: Layout = "profiler"
    shuffled: bool = False
    launches: int = 600  # in each step, at most 650
    streams: int = 1
    name_padding: int = 0  # extra characters in each kernel's name
    distinct_names: bool = False  # no two launches share a kernel or operator name
    lean: bool = False  # only operators, launches and kernels, with few arguments
    seed: int = 0


def _time(ns: int) -> str:
    return f"#{TIME}{ns // 1000:05}.{ns % 1000:03}#"


def _id(number: int) -> str:
    return f"#{STEP}{number:04}#"


def _range(cat: str, name: str, pid: int, tid: int, start: int, length: int, args: Event) -> Event:
    event = {"ph": "X", "cat": cat, "name": name, "pid": pid, "tid": tid, "ts": _time(start)}
    return {**event, "dur": length / 1000, "args": args}


def _union_ns(intervals: list[tuple[int, int]]) -> int:
    total = reached = 0
    for start, end in sorted(intervals):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total


@dataclass
class _Step:
    """The events of one step, in the sections that the profiler writes one after another."""

    shape: Shape
    rng: random.Random
    operators: list[Event] = field(default_factory=list)
    memory: list[Event] = field(default_factory=list)
    frames: list[Event] = field(default_factory=list)
    device: list[Event] = field(default_factory=list)
    busy: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    device_ns: Counter[str] = field(default_factory=Counter)
    stream_free: Counter[int] = field(default_factory=Counter)
    allocated: list[int] = field(default_factory=list)
    last_id: int = 0

    def draw(self) -> None:
        step = _range("user_annotation", f"ProfilerStep#{STEP}", PROCESS, PROCESS, 0, 0, {})
        self.operators.append({**step, "dur": STEP_NS // 1000 - 1})
        for index in range(self.shape.launches):
            self.add_launch(index, 10_000 + index * 150_000 + self.rng.randrange(9_000))

    def next_id(self) -> str:
        self.last_id += 1
        return _id(self.last_id)

    def add_operator(self, name: str, thread: int, start: int, length: int) -> str:
        args: Event = {"External id": self.next_id()}
        if not self.shape.lean:
            rows = self.rng.choice([128, 512, 4096])
            args["Record function id"] = 0
            args["Input type"] = ["c10::BFloat16", "c10::BFloat16", "Scalar"]
            args["Input Dims"] = [[rows, 1024], [1024, 4096], []]
            args["Ev Idx"] = args["External id"]
        self.operators.append(_range("cpu_op", name, PROCESS, thread, start, length, args))
        return str(args["External id"])

    def add_surroundings(self, outer: str, thread: int, start: int) -> None:
        self.add_operator(outer, thread, start, 60_000 + self.rng.randrange(30_000))
        self.add_operator("aten::empty", thread, start + 1_000, 2_000 + self.rng.randrange(900))
        for depth in range(2):
            name = f"torch/nn/modules/module.py({self.rng.randrange(1800)}): _call_impl"
            frame = {"Python parent id": _id(depth), "Python id": self.next_id()}
            self.frames.append(
                _range("python_function", name, PROCESS, thread, start, 95_123, frame)
            )
        self.allocated.append(self.rng.randrange(1 << 21, 1 << 26) * 512)
        args = {"Total Reserved": 1 << 35, "Total Allocated": self.allocated[-1], "Bytes": 4096}
        args |= {"Addr": 139_916_741_834_240, "Device Id": 0, "Device Type": 1}
        event = {"ph": "i", "cat": "cpu_instant_event", "s": "t", "name": "[memory]"}
        self.memory.append(
            {**event, "pid": PROCESS, "tid": thread, "ts": _time(start + 1_500), "args": args}
        )

    def device_work(self, index: int, operator: str) -> tuple[str, str, str, int, Event]:
        """The kind, operator, name, stream and own arguments of what a launch starts."""
        if index % 40 == 38:
            args: Event = {"bytes": 1 << 20, "memory bandwidth (GB/s)": 23.831178472007424}
            return "copy", "aten::copy_", "Memcpy HtoD (Pinned -> Device)", 5, args
        args = {"grid": [1 + index % 97, 1, 1], "block": [128, 1, 1]}
        if index % 40 == 39:
            args |= {"Collective name": "allreduce", "dtype": "Float", "Group size": 8}
            args |= {"In msg nelems": 1 << 22, "Out msg nelems": 1 << 22, "Process Group Name": "0"}
            name = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
            return "communication", "record_param_comms", name, 6, args
        if self.shape.distinct_names:
            name = f"triton_poi_fused_{STEP}_{index}"
            return "compute", f"fused_{STEP}_{index}", name, 7, args
        functor = f"at::native::{operator[6:]}_functor<c10::BFloat16, {index % 8}>"
        name = f"void at::native::elementwise_kernel<4, {functor}{'x' * self.shape.name_padding}>"
        stream = 7 + index % self.shape.streams
        return "compute", operator, f"{name}(int, {functor}, std::array<char*, 3ul>)", stream, args

    def add_launch(self, index: int, start: int) -> None:
        thread = MAIN_THREAD if index < self.shape.launches // 2 else BACKWARD_THREAD
        outer = self.rng.choice(list(OPERATORS))
        kind, operator, name, stream, own_args = self.device_work(index, OPERATORS[outer])
        if not self.shape.lean:
            self.add_surroundings(outer, thread, start)
        external = self.add_operator(operator, thread, start + 5_000, 40_000)
        ids = {"External id": external, "correlation": self.next_id()}
        call = "cudaMemcpyAsync" if kind == "copy" else "cudaLaunchKernel"
        launch = _range("cuda_runtime", call, PROCESS, thread, start + 9_000, 7_512, ids)

        begin = max(start + 20_000 + self.rng.randrange(5_000), self.stream_free[stream] + 1_024)
        length = self.rng.randrange(1_500, 600_000 if kind == "communication" else 200_000)
        self.stream_free[stream] = begin + length
        assert begin + length < STEP_NS
        self.busy.setdefault(kind, []).append((begin, begin + length))
        self.device_ns[operator] += length
        args: Event = {"device": 0, "stream": stream, **ids}
        if not self.shape.lean and kind != "copy":
            args |= {"queued": 0, "context": 1, "registers per thread": 32, "shared memory": 0}
            args |= {"blocks per SM": 1.818182, "warps per SM": 14.545455}
            args |= {"est. achieved occupancy %": 23}
        category = "gpu_memcpy" if kind == "copy" else "kernel"
        work = _range(category, name, 0, stream, begin, length, args | own_args)
        for event, phase in ((work, "f"), (launch, "s")):
            self.device.append(event)
            if not self.shape.lean:
                flow = {"ph": phase, "id": ids["correlation"]}
                flow |= {key: event[key] for key in ("pid", "tid", "ts")}
                self.device.append({**flow, "cat": "ac2g", "name": "ac2g"})

    def answer(self, steps: int) -> dict[str, Any]:
        compute, communication = self.busy["compute"], self.busy.get("communication", [])
        everything = [interval for intervals in self.busy.values() for interval in intervals]
        span = max(end for _, end in everything) - min(start for start, _ in everything)
        total = span + (steps - 1) * STEP_NS
        sections = (self.operators, self.memory, self.frames, self.device)
        return {
            "steps": steps,
            "events": steps * sum(map(len, sections)),
            "device_events": steps * len(everything),
            "device_ns": steps * self.device_ns.total(),
            "kernel_ns": steps * sum(end - start for start, end in compute + communication),
            "operators": {k: steps * ns for k, ns in self.device_ns.items() if STEP not in k},
            "peak_bytes": max(self.allocated, default=None),
            "breakdown": {
                "total_ns": total,
                "compute_ns": steps * _union_ns(compute),
                "communication_ns": steps * _union_ns(communication),
                "idle_ns": total - steps * _union_ns(everything),
            },
        }


def _format(event: Event, layout: Layout) -> bytes:
    """The event after a comma, its marks still in place."""
    if layout == "minified":
        text = json.dumps(event, separators=(",", ":"))
    elif layout == "indented":
        text = ("\n" + json.dumps(event, indent=4)).replace("\n", "\n        ")
    else:
        text = json.dumps(event)[1:-1].replace(' "ts"', '\n    "ts"')
        text = re.sub(r' "args": \{(.*)\}', r'\n    "args": {\n      \1\n    }', text)
        text = "\n  {\n    " + text + "\n  }"
    return b"," + re.sub(r'"#([^"]*)#"', r"\1", text).encode()


def _fill(text: bytes, step: int) -> bytes:
    text = text.replace(TIME.encode(), b"%d" % (FIRST_TIME + step))
    return text.replace(STEP.encode(), b"%d" % (step + 1))


def _pieces(sections: list[list[bytes]], steps: int, shape: Shape) -> Iterator[bytes]:
    if not shape.shuffled:
        for text in map(b"".join, sections):
            yield from (_fill(text, step) for step in range(steps) if text)
        return
    events = [event for section in sections for event in section]
    order = list(range(len(events) * steps))
    random.Random(shape.seed).shuffle(order)
    yield from (_fill(events[n % len(events)], n // len(events)) for n in order)


def write_trace(
    path: Path, *, size: int = 0, steps: int = 1, shape: Shape = Shape()
) -> dict[str, Any]:
    """Writes at least `steps` steps and about `size` bytes, gzipped if `path` ends in .gz."""
    step = _Step(shape, random.Random(shape.seed))
    step.draw()
    sections = [
        [_format(event, shape.layout) for event in section]
        for section in (step.operators, step.memory, step.frames, step.device)
    ]
    step_bytes = sum(len(_fill(b"".join(section), 99)) for section in sections)
    steps = max(steps, size // step_bytes)
    group = {"pg_name": "0", "pg_desc": "default_pg", "pg_size": 8, "ranks": list(range(8))}
    header = {
        "schemaVersion": 1,
        "synthetic": True,
        "deviceProperties": [{"id": 0, "name": "Synthetic GPU", "totalGlobalMem": 80 << 30}],
        "distributedInfo": {"backend": "nccl", "rank": 0, "world_size": 8, "pg_config": [group]},
    }
    pieces = _pieces(sections, steps, shape)
    with gzip.GzipFile(path, "wb", 6, mtime=0) if path.suffix == ".gz" else open(path, "wb") as out:
        out.write(json.dumps(header)[:-1].encode() + b', "traceEvents": [' + next(pieces)[1:])
        for piece in pieces:
            out.write(piece)
        out.write(b'\n], "baseTimeNanoseconds": %d}\n' % BASE_NS)
    return step.answer(steps)
