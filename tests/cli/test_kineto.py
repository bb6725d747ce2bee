"""The kineto reader on synthetic traces."""

import gzip
import json

import pytest
from synthetic.kineto import Shape, write_trace

from support.host import analyse, run, sql

ALONE = ("--plugins", "kineto")


def event(cat, name, ts, dur, tid=1, pid=1, **args):
    args = {key.replace("_", " "): value for key, value in args.items()}
    return dict(ph="X", cat=cat, name=name, pid=pid, tid=tid, ts=ts, dur=dur, args=args)


def op(name, ts, dur, **more):
    return event("cpu_op", name, ts, dur, **more)


def launch(correlation, ts, name="cudaLaunchKernel", **more):
    return event("cuda_runtime", name, ts, 1, correlation=correlation, **more)


def kernel(correlation, ts, dur, name="k", cat="kernel", device=0, **more):
    return event(cat, name, ts, dur, 7, device, stream=7, correlation=correlation, **more)


def memory(ts, **args):
    return {**event("cpu_instant_event", "[memory]", ts, 0, **args), "ph": "i"}


def document(events, **header):
    return json.dumps({"schemaVersion": 1, **header, "traceEvents": events}, indent=1)


@pytest.fixture
def trace(tmp_path):
    def write(content, name="trace.json", **header):
        content = document(content, **header) if isinstance(content, list) else content
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def operators(report, side="device"):
    return {r["name"]: (r["count"], r["total_ns"]) for r in report.rows("operators", side=side)}


def spans(path, columns, where):
    rows = sql(path, f"select {columns} from spans where {where} order by start_ns", *ALONE)
    return [tuple(row.values()) for row in rows]


def assert_accounted(report):
    parts = (report.counter(f"{part}_events") for part in ("used", "ignored", "lost"))
    assert sum(parts) == report.counter("events")


@pytest.mark.parametrize(
    "name, shape",
    [
        ("t.json", Shape()),
        ("t.json.gz", Shape(layout="minified", streams=500)),
        ("no extension 轨迹", Shape(layout="indented", name_padding=300)),
        ("t.txt", Shape(shuffled=True)),
    ],
)
def test_generated_trace(tmp_path, name, shape):
    answer = write_trace(tmp_path / name, steps=3, shape=shape)
    report = analyse(tmp_path, "--plugins", "kineto,breakdown", "-j", 3)
    assert {k: total for k, (_, total) in operators(report).items()} == answer["operators"]
    assert report.total("kernels", "total_ns") == answer["device_ns"]
    assert answer["breakdown"].items() <= report.one("breakdown", step=None).items()
    assert [row["step"] for row in report["steps"]] == [1, 2, 3]
    assert report.counter("events") == answer["events"]
    assert report.one("run_info", key="synthetic")["value"] == "true"
    assert_accounted(report)
    assert analyse(tmp_path, "--plugins", "kineto,breakdown", "-j", 1).text == report.text


def test_each_kernel_counts_once_under_the_innermost_operator(trace):
    events = [
        *(kernel(n, 100 * n, 2**n) for n in (1, 2, 3, 4)),
        kernel(5, 500, 32, "void ns::loose<int>(int)"),
        op("inner", 10, 10),
        op("outer", 10, 30),
        op("elsewhere", 12, 5, tid=2),
        event("user_annotation", "region", 11, 5),
        event("gpu_user_annotation", "region", 100, 500, stream=7),
        event("cuda_sync", "Stream Sync", 100, 500, stream=7),
        launch(1, 12),
        launch(2, 14, "cudaGraphLaunch", tid="1"),
        kernel(2, 250, 100),
        launch(3, 20),
        launch(4, 40),
    ]
    report = analyse(trace(events), *ALONE)
    assert operators(report) == {
        "inner": (1, 106_000),
        "outer": (1, 8_000),
        "k": (1, 16_000),
        "void ns::loose<int>(int)": (1, 32_000),
    }
    assert report.one("operator_types", type="ns::loose")["total_ns"] == 32_000
    assert operators(report, "host") == {}


def test_external_id_serves_where_the_launch_cannot(trace):
    events = [
        op("a", 10, 10, External_id=3),
        kernel(1, 100, 1, External_id=3),
        kernel(2, 200, 2, External_id=3),
        launch(2, 12, tid=140_000_000),
        kernel(3, 300, 4, External_id=3),  # merely repeats the correlation
    ]
    assert operators(analyse(trace(events), *ALONE)) == {"a": (1, 3000), "k": (1, 4000)}


def test_work_belongs_to_the_step_that_launched_it(trace):
    events = [
        event("user_annotation", "ProfilerStep#4", 0, 100),
        op("ProfilerStep#5", 100, 100),
        event("gpu_user_annotation", "ProfilerStep#4", 150, 10),
        launch(1, 90, tid=2),
        launch(2, 110),
        kernel(1, 150, 1, grid=[2, 3, 1], block=[64, 1, 1]),
        kernel(2, 250, 1, "Memcpy HtoD", "gpu_memcpy", bytes=256),
        kernel(3, 260, 1, "Memset (Device)", "gpu_memset", bytes=8),
    ]
    path = trace(events)
    assert spans(path, "kind, lane, step, operator, bytes, grid, block", "kind != 'host'") == [
        ("compute", "stream 7", 4, None, None, "2,3,1", "64,1,1"),
        ("copy", "stream 7", 5, None, 256, None, None),
        ("compute", "stream 7", None, None, 8, None, None),
    ]
    steps = analyse(path, *ALONE)["steps"]
    assert [(s["step"], s["start_ns"], s["total_ns"]) for s in steps] == [
        (4, 0, 100_000),
        (5, 100_000, 100_000),
    ]


def test_host_spans_say_what_the_host_waited_for(trace):
    events = [
        event("user_annotation", "enumerate(DataLoader)#_Iter.__next__", 0, 5),
        launch(8, 10, "hipDeviceSynchronize"),
        launch(9, 20, "hipLaunchKernel", pid=2),
        event("python_function", "train.py(3): main", 0, 50),
    ]
    assert spans(trace(events), "type, lane, correlation", "kind = 'host'") == [
        ("input", "thread 1", None),
        ("synchronize", "thread 1", 8),
        ("runtime", "thread 1 of process 2", 9),
    ]


def test_host_only_trace_gives_each_operator_its_own_time(trace):
    events = [op("linear", 0, 100), op("t", 5, 10), op("addmm", 20, 70), op("copy", 30, 10)]
    events += [op("t", 200, 1), op("t", 0, 7, tid=2)]
    expected = {"linear": (1, 20_000), "t": (3, 18_000), "addmm": (1, 60_000), "copy": (1, 10_000)}
    report = analyse(trace(events), *ALONE)
    assert report.one("captures")["backend"] == "cpu"
    assert operators(report, "host") == expected
    both = analyse(trace([*events, kernel(1, 5, 1)]), *ALONE, "--set", "kineto.host_operators=true")
    assert operators(both, "host") == expected


def test_collectives_are_described_by_kernel_or_host_call(trace):
    recorded = dict(Collective_name="_allgather_base", dtype="BFloat16", Group_size=2, Seq=9)
    recorded |= dict(In_msg_nelems=10, Out_msg_nelems=20, Process_Group_Name="3")
    shapes = dict(Input_Dims=[[4, 5]], Input_type=["long int"])
    events = [
        kernel(1, 100, 1, "ncclDevKernel_Generic(x)", Process_Group_Ranks="[1, 5]", **recorded),
        op("record_param_comms", 10, 8, **{**recorded, "Collective_name": "send"}),
        launch(2, 12),
        kernel(2, 200, 1, "ncclDevKernel_SendRecv(x)"),
        event("user_annotation", "nccl:all_to_all", 20, 8, **shapes),
        launch(3, 22),
        kernel(3, 300, 1, "ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t(x)"),
        kernel(4, 400, 1, "ncclKernel_ReduceScatter_RING_LL_Sum_float(x)"),
        kernel(5, 500, 1, "rccl_main_kernel(x)"),
        kernel(6, 600, 1, "void vllm::cross_device_reduce_1stage<half, 2>(x)"),
    ]
    config = [
        {"pg_name": "1", "pg_desc": "mesh_pp", "pg_size": 2, "ranks": [0, 1]},
        {"pg_name": "2", "pg_desc": "mesh_pp", "pg_size": 2, "ranks": [10, 11]},
    ]
    path = trace(events, distributedInfo={"rank": 1, "pg_config": config})
    assert spans(path, 'type, bytes, "group", group_size, sequence', "kind = 'communication'") == [
        ("all_gather", 40, "3", 2, 9),
        ("send", 40, "3", 2, None),
        ("all_to_all", 160, None, None, None),
        ("reduce_scatter", None, None, None, None),
        ("collective", None, None, None, None),
        ("all_reduce", None, None, None, None),
    ]
    groups = analyse(path, *ALONE)["groups"]
    assert [(g["group"], g["role"], g["size"], g["ranks"]) for g in groups] == [
        ("1", "pp", 2, "0,1"),
        ("3", None, 2, "1,5"),
    ]


def test_memory_is_that_of_the_device_in_use(trace):
    def samples(*events):
        text = "select allocated_bytes, reserved_bytes from memory_samples"
        rows = sql(trace([kernel(1, 1, 1, device=1), *events]), text, *ALONE)
        return [tuple(row.values()) for row in rows]

    assert samples(
        memory(9, Device_Type=1, Device_Id=1, Total_Allocated=30, Total_Reserved=64),
        memory(5, Device_Type=1, Device_Id=1, Total_Allocated=50, Total_Reserved=64),
        memory(6, Device_Type=1, Device_Id=0, Total_Allocated=999),
        memory(7, Device_Type=0, Device_Id=-1, Total_Allocated=999),
    ) == [(50, 64), (30, 64)]
    changes = [memory(n, Device_Type=1, Device_Id=1, Bytes=b) for n, b in enumerate([-4, 8, 2, -8])]
    assert samples(*changes) == [(0, None), (8, None), (10, None), (2, None)]


def test_header_may_follow_the_events_and_times_are_exact(trace):
    devices = [{"id": n, "name": f"GPU {n}", "totalGlobalMem": 100 + n} for n in (0, 1)]
    header = dict(deviceProperties=devices, distributedInfo={"rank": 5, "world_size": 8})
    header |= dict(baseTimeNanoseconds=1751410836000000000, host_name="secret")
    events = [kernel(1, "TS", 0.001, device=1)] + [{"ph": "M", "name": "x" * 500}] * 600
    text = json.dumps({"traceEvents": events, **header}).replace('"TS"', "1419247332972.313")
    report = analyse(trace(text), *ALONE)
    capture = report.one("captures")
    assert (capture["rank"], capture["device"], capture["backend"]) == (5, 1, "gpu")
    assert capture["origin_ns"] == "1752830083332972313"
    assert {row["key"]: row["value"] for row in report["run_info"]} == {
        "world_size": "8",
        "device_name": "GPU 1",
        "memory_capacity_bytes": "101",
    }
    assert analyse(trace(text), *ALONE, "--ranks", 5).one("kernels")["total_ns"] == 1


def two_devices():
    """Device 2 idles for 80 µs while device 0 works."""
    events = [op("near", 0, 5), launch(1, 1), launch(3, 2), op("far", 5, 5), launch(2, 6)]
    events += [kernel(1, 10, 10, device=2), kernel(2, 20, 70), kernel(3, 100, 10, device=2)]
    events += [memory(1, Device_Type=1, Device_Id=n, Total_Allocated=50 + n) for n in (0, 2)]
    for each in events[5:8]:
        each["args"]["device"] = each["pid"]
    return [*events, {"ph": "M", "name": "x" * 70_000}]


def assert_two_captures(report):
    captures = {row["device"]: row["capture"] for row in report["captures"]}
    assert set(captures) == {0, 2}
    for device, name, busy, idle in (0, "far", 70_000, 0), (2, "near", 20_000, 80_000):
        own = dict(capture=captures[device])
        whole = report.one("breakdown", **own)
        assert (whole["compute_ns"], whole["idle_ns"]) == (busy, idle)
        assert report.total("idle_causes", "total_ns", **own) == idle
        assert report.one("operators", **own, name=name, total_ns=busy)
        assert report.total("kernels", "total_ns", **own) == busy
        assert report.one("memory_peaks", **own)["peak_bytes"] == 50 + device
    assert report.total("counters", "value", name="device_events") == 3
    assert not report["diagnostics"]


ANALYSED = ("--plugins", "kineto,breakdown,idle,memory")
FOUR_GPUS = [{"id": n} for n in range(4)]


@pytest.mark.parametrize(
    "header",
    [
        {},
        {"deviceProperties": FOUR_GPUS},
        {"deviceProperties": FOUR_GPUS, "distributedInfo": {"rank": 1, "world_size": 2}},
    ],
)
def test_each_device_of_a_trace_is_a_capture(trace, header):
    path = trace(gzip.compress(document(two_devices(), **header).encode(), 0), "t.json.gz")
    report = analyse(path, *ANALYSED)
    assert_two_captures(report)
    ranks = [1, 1] if "distributedInfo" in header else [0, 2]
    assert [row["rank"] for row in report["captures"]] == ranks
    assert analyse(path, *ANALYSED, env={"MSPROF_BLOCK_BYTES": 7}).text == report.text


def test_device_that_the_header_rules_out_is_mixed_into_nothing(trace):
    path = trace(two_devices(), deviceProperties=FOUR_GPUS, distributedInfo={"world_size": 4})
    report = analyse(path, *ANALYSED)
    assert report.one("breakdown")["idle_ns"] == 80_000
    assert operators(report) == {"near": (1, 20_000)}
    assert report.one("diagnostics", severity="warning")["count"] == 1
    assert spans(path, "lane", "kind = 'other'") == [("stream 7 of device 0",)]
    assert_two_captures(analyse(path, *ANALYSED, "--set", "kineto.search_devices=true"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: b"",
        lambda text: text[:9].encode(),
        lambda text: text.encode("utf-16"),
        lambda text: bytes(60) + text[60:].encode(),
    ],
    ids=["empty", "cut", "utf-16", "zeroed"],
)
def test_a_damaged_trace_named_like_its_neighbour_is_reported(trace, damage):
    text = document([kernel(1, 1, 2), kernel(2, 5, 2)])
    folder = trace(text, "rank0.json").parent
    trace(damage(text), "rank1.json")
    trace('{"loss": 1}', "rank2.json")
    trace("", "notes1.json")
    report = analyse(folder, *ALONE, status=3)
    assert {row["file"] for row in report.errors()} == {"rank1.json"}
    assert report.one("operators", capture=0)["total_ns"] == 4000


def test_a_search_finds_devices_that_only_the_pid_names(trace):
    path = trace([event("kernel", "k", 1, 1, pid=pid, stream=7) for pid in (0, 2)])
    report = analyse(path, *ALONE, "--set", "kineto.search_devices=true")
    assert [row["device"] for row in report["captures"]] == [0, 2]


def test_devices_past_the_limit_are_refused(trace):
    path = trace([event("kernel", "k", 1, 1, device=n, stream=7) for n in range(65)])
    report = analyse(path, *ALONE, status=3)
    assert len(report["captures"]) == 1
    assert [row["count"] for row in report.errors() if "64 devices" in row["message"]] == [64]


def test_device_that_is_only_mentioned_is_no_capture(trace):
    wait = event("cuda_sync", "Context Sync", 1, 1, pid=3, device=3)
    work = event("kernel", "k", 1, 1, device=1, stream=7)
    assert analyse(trace([wait, work]), *ALONE).one("captures")["device"] == 1


def test_folders_in_names_do_not_reach_the_report(trace):
    names = {
        "run /home/ann/x/train.py(3): f": "run train.py(3): f",
        r"C:\Users\Ann Lee\new\t.py": "t.py",
        "load('/home/ann')": "load('...')",
        "/encoder/layer.0/MatMul": "/encoder/layer.0/MatMul",
        "Torch-Compiled Region: 0/1": "Torch-Compiled Region: 0/1",
    }
    report = analyse(trace([op(name, 10 * n, 1) for n, name in enumerate(names)]), *ALONE)
    assert set(operators(report, "host")) == set(names.values())


def test_trace_is_found_behind_a_long_header_and_a_byte_order_mark(trace):
    text = json.dumps({"notes": ["x" * 50] * 20_000, "traceEvents": [kernel(1, 1, 2)]}, indent=1)
    path = trace("\ufeff" + text.replace("\n", "\r\n"))
    assert operators(analyse(path, *ALONE)) == {"k": (1, 2000)}


def test_other_json_is_not_claimed(trace, tmp_path):
    trace(
        analyse(trace([kernel(1, 1, 1, "traceEvents")], "report.json"), *ALONE).text, "report.json"
    )
    trace(json.dumps([op("aten::add", "1.5", 1)]), "trace_view.json")
    trace(json.dumps([op("aten::add", "1.5", 1)]), "npu.pt.trace.json")
    trace(json.dumps({"traceEvents": [event("blink", "paint", 1, 1)]}), "browser.json")
    trace(json.dumps({"schemaVersion": 2, "deviceProperties": []}), "settings.json")
    trace("", "empty.json")
    assert "PyTorch" in run(tmp_path, *ALONE, status=2).stderr


@pytest.mark.parametrize("content", [b"", b'{\n  "schemaV', b"\0" * 100])
def test_trace_with_nothing_left_is_a_damaged_capture(trace, tmp_path, content):
    trace([kernel(1, 1, 1)], "a.pt.trace.json")
    trace(content, "b.pt.trace.json")
    report = analyse(tmp_path, *ALONE, status=3)
    assert {row["file"].rpartition("/")[2] for row in report.errors()} == {"b.pt.trace.json"}
    assert operators(report) == {"k": (1, 1000)}


@pytest.mark.parametrize(
    "written, read",
    [
        (b"bad \xff byte", "bad \ufffd byte"),
        (b"bell \x07", "bell \x07"),
        (b'one " quote', 'one " quote'),
        (b'a "pair", and\na line', 'a "pair", and\na line'),
        (b'open "{ bracket', 'open "{ bracket'),
        (rb"lib\utils\x.py", r"lib\utils\x.py"),
        (b"dir\\", "dir\\"),
    ],
)
def test_badly_escaped_names_lose_nothing(trace, written, read):
    events = [event("python_function", "NAME", 0, 9), op("NAME", 1, 5, dtype="BARE"), launch(1, 2)]
    events += [kernel(1, 10, 3), {"ph": "i", "name": "Record Window End", "ts": 1e30}]
    text = document(events).encode().replace(b"NAME", written).replace(b'"BARE"', b"N/A")
    report = analyse(trace(text), *ALONE)
    assert operators(report) == {read: (1, 3000)}
    assert report.counter("events") == len(events)


@pytest.mark.parametrize(
    "written, status",
    [
        ('"5" wide"', 0),
        ('"C:\\dir\\"', 0),
        ('"open', 3),
        ('closed"', 3),
        ('{"a": 1', 3),
        ("1}", 3),
        ('"a' + "\0" * 99 + '"', 3),
    ],
)
def test_damaged_header_costs_neither_events_nor_rank(trace, written, status):
    header = dict(deviceProperties=[{"id": 0, "name": "NAME"}], distributedInfo={"rank": 5})
    text = document([kernel(n, n, 1) for n in range(9)], **header, baseTimeNanoseconds=1000)
    report = analyse(trace(text.replace('"NAME"', written)), *ALONE, status=status)
    assert operators(report) == {"k": (9, 9000)}
    assert report.one("captures", rank=5, origin_ns="1000")


@pytest.mark.parametrize("damage", [('"backend":', '"backend"'), (": 1000", ': "1000')])
def test_rank_or_base_time_is_not_lost_in_silence(trace, damage):
    header = dict(distributedInfo={"backend": "nccl", "rank": 5}, baseTimeNanoseconds=1000)
    text = document([kernel(1, 1, 1)], **header).replace(*damage)
    assert operators(analyse(trace(text), *ALONE, status=3)) == {"k": (1, 1000)}


def test_zeros_in_place_of_the_header_cost_only_the_events_in_them(trace):
    text = document([kernel(n, n, 1) for n in range(100)])
    path = trace("\0" * 4096 + text[4096:], "a.pt.trace.json")
    whole = text[4096:].count('{\n   "ph"')
    assert analyse(path, *ALONE, status=3).one("kernels")["count"] == whole > 70


def test_events_with_impossible_times_are_counted(trace):
    events = [kernel(1, 1, 1), kernel(2, 5, -1), kernel(3, 1e30, 1), op("a", "N/A", 1), {}]
    report = analyse(trace(events), *ALONE, status=3)
    assert report.counter("lost_events") == sum(row["count"] for row in report.errors()) == 4
    assert operators(report) == {"k": (1, 1000)}
    assert_accounted(report)


def test_trace_cut_at_any_byte_keeps_its_whole_events(tmp_path):
    events = [json.dumps(kernel(n, n, 1, 'a"}')) for n in (1, 2)]
    text = '{"distributedInfo": {"rank": 3}, "traceEvents": [' + ",\n".join(events) + '], "x": "y"}'
    starts = [text.index(event) for event in events]
    for size in range(len(text)):
        (tmp_path / f"{size}.pt.trace.json").write_text(text[:size])
    report = analyse(tmp_path, *ALONE, status=3)
    assert len(report["captures"]) == len(text)
    damaged = {row["capture"] for row in report.errors()}
    for capture in report["captures"]:
        kept = text[: int(capture["path"].rpartition("/")[2].partition(".")[0])]
        whole = sum(event in kept for event in events)
        assert report.total("kernels", "count", capture=capture["capture"]) == whole, kept
        lost = report.counter("lost_events", capture=capture["capture"])
        assert whole + lost == sum(start < len(kept) for start in starts), kept
        assert capture["capture"] in damaged, kept
        assert whole == 0 or capture["rank"] == 3


def test_zeroed_block_and_cut_gzip_cost_only_the_events_in_them(trace):
    text = document([kernel(n, n, 1) for n in range(1000)]).encode()
    report = analyse(trace(text[:50_000] + bytes(4096) + text[54_096:]), *ALONE, status=3)
    hit = text[50_000:54_096].count(b'"ph"') + 2
    assert 1000 - hit <= report.one("kernels")["count"] < 1000
    assert_accounted(report)
    packed = gzip.compress(text, 0)
    report = analyse(trace(packed[: len(packed) // 2], "t.json.gz"), *ALONE, status=3)
    assert 490 <= report.one("kernels")["count"] <= 505
    assert {row["capture"] for row in report.errors()} == {0}


@pytest.mark.parametrize("stray", ["{", "[", "}", "]", "{[", "[[["])
def test_stray_bracket_costs_only_its_event(trace, stray):
    text = document([kernel(n, n, 1) for n in range(100)])
    report = analyse(trace(text.replace('"ts": 50,', f'"ts": 50,{stray}')), *ALONE, status=3)
    assert report.one("kernels")["count"] == 99


def test_events_joined_by_broken_brackets_are_reported_lost(trace):
    text = document([event("python_function", "f", n, 1) for n in range(100)])
    text = text.replace('"ts": 10,', '"ts": 10,{').replace('"ts": 90,', '"ts": 90},')
    assert analyse(trace(text), *ALONE, status=3).counter("lost_events") == 1


def test_events_after_a_false_end_of_the_array_are_kept(trace):
    text = document([kernel(n, n, 1) for n in range(9)]).replace("},", "}]},", 1)
    assert analyse(trace(text), *ALONE, status=3).one("kernels")["count"] == 9
