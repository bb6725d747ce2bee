"""The plugin `communication`, on traces small enough to work out directly."""

import json
import shutil

import pytest
from support import sheets
from support.host import analyse, sql

PLUGINS = "--plugins", "kineto,communication"


def kernel(name, start, duration, **args):
    stream = 20 if name.startswith("nccl") else 7
    args = {"stream": stream, "device": 0, **args}
    return dict(
        ph="X", cat="kernel", name=name, pid=0, tid=stream, ts=start, dur=duration, args=args
    )


def collective(name, start, duration, elements_in, elements_out=None, ranks=8):
    args = {
        "Collective name": name,
        "In msg nelems": elements_in,
        "Out msg nelems": elements_out or elements_in,
        "dtype": "Float",
        "Group size": ranks,
        "Process Group Name": "0",
    }
    return kernel("ncclDevKernel_Generic", start, duration, **args)


def write(folder, events):
    (folder / "trace.json").write_text(json.dumps({"schemaVersion": 1, "traceEvents": events}))
    return folder


@pytest.mark.parametrize(
    "name, elements_in, kind, factor",
    [
        ("allreduce", 1_000_000, "all_reduce", 2 * 7 / 8),
        ("_allgather_base", 125_000, "all_gather", 7 / 8),
        ("all_to_all", 1_000_000, "all_to_all", 7 / 8),
        ("broadcast", 1_000_000, "broadcast", 1),
    ],
)
def test_bandwidths(tmp_path, name, elements_in, kind, factor):
    times = [(0, 100), (1000, 300)]
    write(tmp_path, [collective(name, *time, elements_in, 1_000_000) for time in times])
    row = analyse(tmp_path, *PLUGINS).one("communication")
    assert (row["type"], row["size_bytes"], row["group_size"]) == (kind, 4_000_000, 8)
    assert (row["count"], row["total_ns"], row["mean_ns"]) == (2, 400_000, 200_000)
    assert (row["min_ns"], row["max_ns"]) == (100_000, 300_000)
    assert row["algorithm_bytes_per_second"] == pytest.approx(20e9)
    assert row["bus_bytes_per_second"] == pytest.approx(20e9 * factor)
    assert row["peak_bus_bytes_per_second"] == pytest.approx(40e9 * factor)


def test_an_unknown_size_gives_no_bandwidth(tmp_path):
    write(tmp_path, [kernel("ncclKernel_AllReduce_RING_LL_Sum_float", 0, 50)])
    row = analyse(tmp_path, *PLUGINS).one("communication", type="all_reduce", total_ns=50_000)
    assert row["size_bytes"] is row["bus_bytes_per_second"] is None


def test_sizes_that_never_repeat_are_pooled(tmp_path):
    write(tmp_path, [collective("all_to_all", 10 * n, 5, n) for n in range(1024, 4096)])
    rows = analyse(tmp_path, *PLUGINS)["communication"]
    assert [(row["count"], row["size_bytes"]) for row in rows] == [
        (2048, 2 * (2048 + 4095)),
        (1024, 2 * (1024 + 2047)),
    ]


def test_what_happened_since_the_previous_collective(tmp_path):
    fetch = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
    events = [
        collective("allreduce", 300, 100, 1),
        collective("allreduce", 100, 50, 1),
        kernel("gemm", 0, 120),
        kernel("gemm", 200, 60),
        kernel("gemm", 330, 10),
        dict(ph="X", cat="user_annotation", name=fetch, pid=9, tid=9, ts=155, dur=40),
    ]
    query = "select compute_ns, exposed_ns, input_ns from collectives order by start_ns"
    assert sql(write(tmp_path, events), query, *PLUGINS) == [
        dict(compute_ns=120_000, exposed_ns=30_000, input_ns=0),
        dict(compute_ns=70_000, exposed_ns=90_000, input_ns=40_000),
    ]


def test_compute_is_exact_among_very_many_kernels_side_by_side(tmp_path):
    events = [kernel("k", 10 * n + lag, 4) for n in range(40_000) for lag in (0, 2)]
    events += [kernel("long", 399_000, 5_000_000)]
    events += [collective("allreduce", 50_000 * n - 997, 1000, 1) for n in range(1, 9)]
    rows = sql(write(tmp_path, events), "select compute_ns, exposed_ns from collectives", *PLUGINS)
    assert [row["compute_ns"] for row in rows] == [30_003_000, *[30_000_000] * 6, 30_400_000]
    assert [row["exposed_ns"] for row in rows] == [*[400_000] * 7, 0]


def test_operations_that_two_readers_record_count_once(tmp_path):
    plugins = sheets.install(tmp_path / "plugins", "sheet")
    shutil.copy(plugins / "sheet.so", plugins / "second-sheet.so")
    chosen = ["--plugin-path", plugins, "--plugins", "*sheet,communication"]
    report = analyse(sheets.capture(tmp_path / "in"), *chosen)
    assert report.one("communication", count=1)["total_ns"] == 20_001
