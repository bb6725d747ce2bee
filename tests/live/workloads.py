"""Small PyTorch programs, each of which stresses another corner of the profiler's output."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.distributed as dist
from torch.profiler import ProfilerActivity, record_function

Step = Callable[[], object]
# The profiler writes these unescaped. It rewrites backslashes, line breaks and other scripts.
AWKWARD_NAMES = ['say "hi"', 'lone " quote', "=1+1", "},{", "a: [b"]


@dataclass(frozen=True)
class Workload:
    prepare: Callable[[], Step]
    options: dict[str, Any] = field(default_factory=dict)  # for torch.profiler.profile
    steps: int = 6
    ranks: int = 1


def transformer(width: int = 1024, layers: int = 2) -> Any:
    layer = torch.nn.TransformerEncoderLayer(width, 8, 4 * width, batch_first=True)
    return torch.nn.TransformerEncoder(layer, layers, enable_nested_tensor=False).cuda()


def training(model: Any, fetch: Callable[[], Any]) -> Step:
    optimizer = torch.optim.AdamW(model.parameters())

    def step() -> None:
        batch = fetch()
        with record_function("forward"), torch.autocast("cuda", torch.bfloat16):
            loss = model(batch).float().square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def on_resident_batch(model: Any, *shape: int) -> Step:
    batch = torch.randn(shape, device="cuda")
    return training(model, lambda: batch)


def healthy() -> Step:
    return on_resident_batch(transformer(2048), 32, 1024, 2048)


def tiny_kernels() -> Step:
    return on_resident_batch(transformer(64, 8), 1, 8, 64)


def starved() -> Step:
    def slowly(samples: list[Any]) -> Any:
        time.sleep(0.05)
        return torch.stack(samples)

    samples = [torch.randn(512, 1024)] * 400
    batches = iter(torch.utils.data.DataLoader(samples, 8, collate_fn=slowly, pin_memory=True))
    return training(transformer(), lambda: next(batches).cuda(non_blocking=True))


def pageable_copies() -> Step:
    batch = torch.randn(64, 1024, 1024)
    return lambda: batch.cuda().relu().cpu()


def synchronizing() -> Step:
    matrix = torch.randn(2048, 2048, device="cuda")
    return lambda: [(matrix @ matrix).sum().item() for _ in range(50)]


def compiled() -> Step:
    model = torch.nn.Sequential(
        torch.nn.Linear(1024, 1024), torch.nn.GELU(), torch.nn.LayerNorm(1024)
    )
    return on_resident_batch(torch.compile(model.cuda()), 8192, 1024)


def graph_replay() -> Step:
    model, batch = transformer().eval(), torch.randn(8, 256, 1024, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad():
        model(batch)
        with torch.cuda.graph(graph):
            model(batch)
    return lambda: (model, batch, graph.replay())  # the graph uses their memory


def streams() -> Step:
    lanes = [torch.cuda.Stream() for _ in range(4)]
    matrix, pinned = torch.randn(1024, 1024, device="cuda"), torch.randn(1 << 22).pin_memory()

    def step() -> None:
        for lane in lanes:
            lane.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(lane):
                pinned.cuda(non_blocking=True).clone().zero_()
                (matrix @ matrix).relu()
        for lane in lanes:
            lane.record_event().synchronize()

    return step


def awkward_names() -> Step:
    vector = torch.randn(1 << 20, device="cuda")

    def step() -> None:
        for name in AWKWARD_NAMES:
            with record_function(name):
                vector.sin()

    return step


def host_only() -> Step:
    model, batch = torch.nn.Conv2d(3, 16, 3), torch.randn(8, 3, 64, 64)
    return lambda: model(batch).relu().sum().backward()


def collectives() -> Step:
    dist.init_process_group("nccl", device_id=torch.device("cuda", 0))
    train = on_resident_batch(
        torch.nn.parallel.DistributedDataParallel(transformer()), 8, 512, 1024
    )
    part, whole = torch.randn(1 << 20, device="cuda"), torch.empty(1 << 20, device="cuda")

    def step() -> None:
        train()
        dist.all_reduce(part, dist.ReduceOp.AVG)
        dist.all_gather_into_tensor(whole, part)
        dist.reduce_scatter_tensor(part, whole)
        dist.all_to_all_single(whole, part)
        dist.barrier()

    return step


def shared_gpu() -> Step:
    """NCCL refuses two ranks on one GPU, so these talk through Gloo."""
    dist.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(transformer(256))
    return on_resident_batch(model, 8, 128, 256)


def convolutions() -> Step:
    blocks = (
        (torch.nn.Conv2d(64, 64, 3, padding=1), torch.nn.BatchNorm2d(64), torch.nn.ReLU())
        for _ in range(4)
    )
    model = torch.nn.Sequential(*itertools.chain(*blocks)).cuda()
    return on_resident_batch(model, 128, 64, 112, 112)


EVERYTHING = dict.fromkeys(
    ["record_shapes", "profile_memory", "with_stack", "with_flops", "with_modules"], True
)
SYNC_EVENTS = torch.profiler._ExperimentalConfig(enable_cuda_sync_events=True)

WORKLOADS = {
    "healthy": Workload(healthy),
    "every-option": Workload(healthy, EVERYTHING),
    "device-only": Workload(healthy, {"activities": [ProfilerActivity.CUDA]}),
    "host-only": Workload(host_only, {"activities": [ProfilerActivity.CPU], **EVERYTHING}),
    "convolutions": Workload(convolutions, {"profile_memory": True}),
    "tiny-kernels": Workload(tiny_kernels),
    "starved": Workload(starved),
    "pageable-copies": Workload(pageable_copies),
    "synchronizing": Workload(synchronizing),
    "compiled": Workload(compiled, {"record_shapes": True}),
    "graph-replay": Workload(graph_replay),
    "streams": Workload(streams, {"experimental_config": SYNC_EVENTS}),
    "awkward-names": Workload(awkward_names, {"with_stack": True}),
    "collectives": Workload(collectives, {"record_shapes": True}),
    "shared-gpu": Workload(shared_gpu, {"record_shapes": True}, ranks=4),
    "long": Workload(tiny_kernels, {"record_shapes": True, "profile_memory": True}, steps=40),
}
