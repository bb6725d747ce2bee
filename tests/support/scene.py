"""Small PyTorch traces, described span by span, as input for the analyses. Times are in µs."""

import json
import random
from pathlib import Path
from typing import Any

US = 1000
HOST_TO_DEVICE = "Memcpy HtoD (Pageable -> Device)"


class Scene:
    def __init__(self, capacity_bytes: int = 1000) -> None:
        self.events: list[dict[str, Any]] = []
        self.capacity_bytes = capacity_bytes

    def _add(self, cat: str, name: str, start: int, end: int, tid: int, **args: Any) -> None:
        pid = 0 if "stream" in args else 100
        self.events.append(
            dict(ph="X", cat=cat, name=name, pid=pid, tid=tid, ts=start, dur=end - start, args=args)
        )

    def call(self, start: int, end: int, name: str = "cudaLaunchKernel") -> int:
        """A runtime call. Returns its correlation."""
        correlation = len(self.events) + 1
        self._add("cuda_runtime", name, start, end, 1, correlation=correlation)
        return correlation

    def launch(self, start: int) -> int:
        return self.call(start, start + 1)

    def kernel(self, start: int, end: int, by: int | None = None, name: str = "gemm") -> None:
        self._work("kernel", name, start, end, by)

    def collective(self, start: int, end: int, by: int | None = None, size_bytes: int = 0) -> None:
        described = {
            "Collective name": "allreduce",
            "In msg nelems": size_bytes,
            "Out msg nelems": size_bytes,
            "dtype": "Byte",
            "Group size": 2,
            "Process Group Name": "0",
        }
        name = "ncclDevKernel_AllReduce_Sum"
        self._work("kernel", name, start, end, by, **(described if size_bytes else {}))

    def copy(self, start: int, end: int, by: int | None = None) -> None:
        self._work("gpu_memcpy", HOST_TO_DEVICE, start, end, by, bytes=4096)

    def _work(self, cat: str, name: str, start: int, end: int, by: int | None, **args: Any) -> None:
        correlation = by or len(self.events) + 1
        self._add(cat, name, start, end, 7, device=0, stream=7, correlation=correlation, **args)

    def host(self, name: str, start: int, end: int, thread: int = 1) -> None:
        self._add("cpu_op", name, start, end, thread)

    def fetch(self, start: int, end: int) -> None:
        name = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
        self._add("user_annotation", name, start, end, 1)

    def synchronize(self, start: int, end: int) -> None:
        self.call(start, end, "cudaStreamSynchronize")

    def step(self, number: int, start: int, end: int) -> None:
        self._add("user_annotation", f"ProfilerStep#{number}", start, end, 1)

    def memory(self, time: int, allocated: int, reserved: int) -> None:
        totals = {"Total Allocated": allocated, "Total Reserved": reserved}
        args = {"Device Type": 1, "Device Id": 0, "Bytes": 1, **totals}
        self.events.append(
            dict(ph="i", cat="cpu_instant_event", name="[memory]", pid=100, ts=time, args=args)
        )

    def write(self, folder: Path, shuffle_seed: int | None = None) -> Path:
        events = self.events
        if shuffle_seed is not None:
            events = random.Random(shuffle_seed).sample(events, len(events))
        device = {"id": 0, "name": "synthetic", "totalGlobalMem": self.capacity_bytes}
        path = folder / "scene.pt.trace.json"
        path.write_text(json.dumps({"deviceProperties": [device], "traceEvents": events}))
        return path
