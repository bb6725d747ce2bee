"""A seeded model of a synchronous training job: who did what and when, in no file format.

Each rank has a host thread that launches work ahead of its device, a compute stream and a
communication stream. A collective ends on all its ranks at once, a fixed transfer time after the
last one arrives. Times are nanoseconds on each rank's own clock.
"""

import random
from collections import deque
from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple

CAUSES = ("compute", "input", "host")
COMPUTE_STREAM = 7
COMMUNICATION_STREAM = 20
MIB = 1 << 20
US = 1000


@dataclass(frozen=True)
class Job:
    ranks: int = 8
    steps: int = 12
    layers: int = 6  # per pipeline stage
    seed: int = 1
    noise: float = 0.01  # standard deviation of a rank's pace from step to step
    spread: float = 0.0  # standard deviation of the lasting differences between devices
    clock_skew_ns: int = 3_000_000  # the most that two clocks are apart
    slow_rank: int | None = None
    cause: str = "compute"
    slowdown: float = 0.05  # of the slow rank's kernels; for other causes, of all its own work
    stages: int = 1  # consecutive ranks form a pipeline stage
    imbalance: float = 0.0  # how much more the last stage computes
    overlap: bool = True  # gradients are reduced while the backward pass goes on

    def __post_init__(self) -> None:
        if min(self.ranks, self.steps, self.layers, self.stages) < 1 or self.ranks % self.stages:
            raise ValueError("sizes must be positive, and the stages must divide the ranks")
        if self.slow_rank is not None and not 0 <= self.slow_rank < self.ranks:
            raise ValueError("the slow rank must be one of the ranks")
        if self.cause not in CAUSES:
            raise ValueError(f"the cause must be one of {', '.join(CAUSES)}")

    @property
    def width(self) -> int:
        """The number of ranks in a stage."""
        return self.ranks // self.stages


class Operator(NamedTuple):
    name: str
    kernel: str
    duration_ns: int
    keeps_bytes: int = 0  # device memory that it allocates, or frees if negative


class Group(NamedTuple):
    name: str
    role: str
    ranks: range


class Call(NamedTuple):
    """Host work that launches nothing. `kind` is step, input, range or synchronize."""

    kind: str
    name: str
    start: int
    end: int


class Task(NamedTuple):
    """Device work, and the operator that launched it. `kind` is compute, copy or a collective."""

    kind: str
    name: str
    start: int
    end: int
    operator: str
    called: int
    returned: int
    step: int
    size_bytes: int = 0  # moved by a copy or collective; allocated by a kernel
    group: Group | None = None
    sequence: int = 0  # in its group, from 0
    waited: int = 0  # for the last rank of a collective


GEMM = "ampere_bf16_s16816gemm_bf16_{}_ldg8_f2f_stages_64x3_{}"
ELEMENTWISE = "void at::native::vectorized_elementwise_kernel<4, at::native::{}>"
NORM = "void at::native::vectorized_layer_norm_kernel<c10::BFloat16, float>"
NORM_GRADIENT = "void at::native::layer_norm_grad_input_kernel<c10::BFloat16, float>"
ADD = ELEMENTWISE.format("CUDAFunctor_add<c10::BFloat16>")
FORWARD = (
    Operator("aten::native_layer_norm", NORM, 95 * US, 64 * MIB),
    Operator("aten::addmm", GEMM.format("128x256", "tn"), 820 * US, 192 * MIB),
    Operator("aten::_flash_attention_forward", "flash_fwd_kernel<128, 64>", 1150 * US, 64 * MIB),
    Operator("aten::addmm", GEMM.format("256x128", "tn"), 1380 * US, 256 * MIB),
    Operator("aten::gelu", ELEMENTWISE.format("GeluCUDAKernelImpl"), 240 * US, 256 * MIB),
    Operator("aten::add", ADD, 70 * US),
)
BACKWARD = (
    Operator("aten::gelu_backward", ELEMENTWISE.format("GeluBackward"), 330 * US, -256 * MIB),
    Operator("aten::mm", GEMM.format("256x128", "nn"), 2700 * US, -256 * MIB),
    Operator("aten::_flash_attention_backward", "flash_bwd_kernel<128, 64>", 2650 * US, -64 * MIB),
    Operator("aten::mm", GEMM.format("128x256", "nt"), 1650 * US, -192 * MIB),
    Operator("aten::native_layer_norm_backward", NORM_GRADIENT, 160 * US, -64 * MIB),
)
EMBEDDING = Operator("aten::embedding", "void at::native::indexSelectLargeIndex<2, 2>", 110 * US)
ADAM = Operator("aten::_fused_adamw_", "void at::native::multi_tensor_apply_kernel<Adam>", 380 * US)

FETCH_NS = 150 * US  # per layer, so that a step keeps its proportions at any size
OPERATOR_NS = 28 * US
LAUNCH_DELAY_NS = 6 * US
BATCH_BYTES = 4 * MIB
BUCKET_BYTES = 192 * MIB
ACTIVATION_BYTES = 64 * MIB
LINK_BYTES_PER_NS = 120
LINK_LATENCY_NS = 18 * US
MICROBATCHES = 4


class Arrival(NamedTuple):
    """A rank reaching a collective. It is answered with the time at which the last one did."""

    meeting: tuple[str, int]
    ranks: int
    time: int


Program = Generator[Arrival, int, None]


class Rank:
    """One process and its device. `calls` and `tasks` are what a profiler would record."""

    def __init__(self, job: Job, rank: int) -> None:
        self.job = job
        self.rank = rank
        self.stage, column = divmod(rank, job.width)
        self.calls: list[Call] = []
        self.tasks: list[Task] = []
        self._random = random.Random(f"{job.seed}/{rank}")
        self.clock_ahead_ns = self._random.randint(0, job.clock_skew_ns)

        first = self.stage * job.width
        self.world = Group("0", "default_pg", range(job.ranks))
        self.replicas = self.pipeline = self.world
        if job.stages > 1:
            self.replicas = Group(str(1 + self.stage), "dp", range(first, first + job.width))
            name = str(1 + job.stages + column)
            self.pipeline = Group(name, "pp", range(column, job.ranks, job.width))

        self._speed = self._random.gauss(1, job.spread) * (1 + self._slowdown("compute"))
        if self.stage == job.stages - 1:
            self._speed *= 1 + job.imbalance
        self._pace = 1.0
        self._step = 0
        self._sequences: dict[str, int] = {}
        self._host = self._compute_free = self._communication_free = self.clock_ahead_ns

    @property
    def groups(self) -> list[Group]:
        return list(dict.fromkeys((self.world, self.replicas, self.pipeline)))

    def run(self) -> Program:
        job = self.job
        passes = MICROBATCHES if job.stages > 1 else 1
        layer_ns = passes * sum(op.duration_ns for op in FORWARD + BACKWARD) + ADAM.duration_ns
        own_work_ns = job.layers * (layer_ns + FETCH_NS)
        for self._step in range(1, job.steps + 1):
            began = self._host
            self._pace = self._random.gauss(1, job.noise)
            fetch_ns = job.layers * FETCH_NS * self._pace + own_work_ns * self._slowdown("input")
            self._call("input", "DataLoader", fetch_ns)
            if self._slowdown("host"):
                self._call("range", "Python GC", own_work_ns * self._slowdown("host"))
            self._launch("copy", "Memcpy HtoD (Pinned -> Device)", "aten::copy_", 170 * US)
            for _ in range(passes):
                yield from self._forward()
            for left in reversed(range(passes)):
                yield from self._backward(reduces=left == 0)
            yield from self._update()
            self.calls.append(Call("step", str(self._step), began, self._host))

    def _forward(self) -> Program:
        if self.stage > 0:
            yield from self._pass_on("receive", self.stage - 1)
        else:
            self._compute(EMBEDDING)
        for operator in FORWARD * self.job.layers:
            self._compute(operator)
        if self.stage < self.job.stages - 1:
            yield from self._pass_on("send", self.stage)

    def _backward(self, reduces: bool) -> Program:
        if self.stage < self.job.stages - 1:
            yield from self._pass_on("receive", self.stage)
        for _ in range(self.job.layers):
            for operator in BACKWARD:
                self._compute(operator)
            if reduces:
                yield from self._all_reduce(self.replicas, BUCKET_BYTES, not self.job.overlap)
        if self.stage > 0:
            yield from self._pass_on("send", self.stage - 1)

    def _update(self) -> Program:
        yield from self._all_reduce(self.world, 4, blocks=True)  # the gradient norm
        began = self._host
        for _ in range(self.job.layers):
            self._compute(ADAM)
        self.calls.append(Call("range", "Optimizer.step#AdamW.step", began, self._host))
        self._call("synchronize", "aten::item", max(self._compute_free - self._host, 0) + 8 * US)

    def _slowdown(self, cause: str) -> float:
        slowed = self.rank == self.job.slow_rank and cause == self.job.cause
        return self.job.slowdown if slowed else 0.0

    def _call(self, kind: str, name: str, duration_ns: float) -> None:
        began, self._host = self._host + US, self._host + US + round(duration_ns)
        self.calls.append(Call(kind, name, began, self._host))
        self._host += US

    def _dispatch(self) -> tuple[int, int, int]:
        """When an operator is called and returns, and when its work can start on the device."""
        called = self._host + US
        self._host = called + round(OPERATOR_NS * self._pace)
        return called, self._host, max(self._host + LAUNCH_DELAY_NS, self._compute_free + US)

    def _launch(
        self, kind: str, name: str, operator: str, duration_ns: float, size: int = BATCH_BYTES
    ) -> None:
        called, returned, start = self._dispatch()
        end = self._compute_free = start + round(duration_ns)
        self.tasks.append(
            Task(kind, name, start, end, operator, called, returned, self._step, size)
        )

    def _compute(self, operator: Operator) -> None:
        pace = self._speed * self._pace * self._random.gauss(1, self.job.noise)
        duration_ns = max(operator.duration_ns * pace, 1)
        self._launch("compute", operator.kernel, operator.name, duration_ns, operator.keeps_bytes)

    def _all_reduce(self, group: Group, size: int, blocks: bool) -> Program:
        ranks = len(group.ranks)
        if ranks > 1:
            on_wire = size * 2 * (ranks - 1) // ranks
            yield from self._meet("all_reduce", group, group.name, ranks, size, on_wire, blocks)

    def _pass_on(self, kind: str, boundary: int) -> Program:
        pair = f"{self.pipeline.name}/{boundary}"
        size = ACTIVATION_BYTES
        yield from self._meet(kind, self.pipeline, pair, 2, size, size, blocks=True)

    def _meet(
        self, kind: str, group: Group, place: str, ranks: int, size: int, wire: int, blocks: bool
    ) -> Program:
        called, returned, start = self._dispatch()
        start = max(start, self._communication_free + US)
        sequence = self._sequences[place] = self._sequences.get(place, -1) + 1
        last = yield Arrival((place, sequence), ranks, start - self.clock_ahead_ns)
        waited = last + self.clock_ahead_ns - start
        end = start + waited + LINK_LATENCY_NS + wire // LINK_BYTES_PER_NS
        self._communication_free = end
        if blocks:
            self._compute_free = end
        launch = (kind, called, returned, self._step)
        self.tasks.append(Task(kind, kind, start, end, *launch, size, group, sequence, waited))


def simulate(job: Job) -> list[Rank]:
    ranks = [Rank(job, rank) for rank in range(job.ranks)]
    ready: deque[tuple[Program, int | None]] = deque((rank.run(), None) for rank in ranks)
    meetings: dict[tuple[str, int], list[tuple[Program, int]]] = {}
    while ready:
        program, answer = ready.popleft()
        try:
            arrival = next(program) if answer is None else program.send(answer)
        except StopIteration:
            continue
        present = meetings.setdefault(arrival.meeting, [])
        present.append((program, arrival.time))
        if len(present) == arrival.ranks:
            last = max(time for _, time in meetings.pop(arrival.meeting))
            ready.extend((waiting, last) for waiting, _ in present)
    return ranks
