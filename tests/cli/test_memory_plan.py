"""MindSpore's memory plan, on inputs that protoc encodes."""

import json

import pytest
from support.host import analyse, run, sql
from synthetic.gpu import write_lines
from synthetic.memory_plan import SCHEMA, encode, write_plan

GIB = 1 << 30


def tensor(number, gib, start=0, end=0, life="None", kind="Common"):
    return (
        f'tensor_mems {{ tensor_id: {number} size: {gib * GIB} type: "{kind}" '
        f'life_start: {start} life_end: {end} life_long: "LifeLong{life}" }}'
    )


def graph(number, *parts):
    return f"graph_mem {{ graph_id: {number} static_mem: {GIB} {' '.join(parts)} }}"


EXAMPLE = f"total_mem: {32 * GIB} " + graph(
    1,
    'node_mems { node_name: "A-op1" node_id: 10 output_tensor_id: 7 }',
    'node_mems { node_name: "B-op2" node_id: 11 output_tensor_id: [2, 2] workspace_tensor_id: 1 }',
    'node_mems { node_name: "C-op3" node_id: 12 input_tensor_id: 2 output_tensor_id: 0 }',
    tensor(7, 2, 0, 1),
    tensor(1, 4, 1, 1, kind="Workspace"),
    tensor(2, 8, 1, life="GraphEnd"),
    tensor(0, 1, 2, 2, life="GraphAll"),
    'fp_start: "Default/A-op1" bp_end: "C-op3"',
)


def read(folder, data, *args, **options):
    (folder / "memory_usage_0.pb").write_bytes(data)
    return analyse(folder, *args, **options)


def gibibytes(report, column):
    return [row[column] / GIB for row in report["memory_nodes"]]


def export(folder, output):
    run(folder, "--export", "mindspore", "-o", output)
    return [
        json.loads(next(output.glob(f"mindspore/*/memory_usage_{name}_0.json")).read_text())
        for name in ("summary", "details")
    ]


@pytest.mark.parametrize("packed", ["true", "false"])
def test_usage_peak_and_marks(tmp_path, packed):
    schema = tmp_path / "schema.proto"
    text = SCHEMA.read_text()
    for field in ("input_tensor_id = 3", "output_tensor_id = 4", "workspace_tensor_id = 5"):
        text = text.replace(field, f"{field} [packed = {packed}]")
    schema.write_text(text)
    report = read(tmp_path, encode(EXAMPLE, schema), "--plugins", "memory-plan")
    assert gibibytes(report, "usage_bytes") == [4, 16, 10]
    assert gibibytes(report, "change_bytes") == [3, 12, -6]
    assert gibibytes(report, "allocated_bytes") == [2, 12, 1]
    assert [r["mark"] for r in report["memory_nodes"]] == ["forward_start", None, "backward_end"]
    peak = report.one("memory_peaks", source="planned")
    assert (peak["peak_bytes"], peak["capacity_bytes"]) == (16 * GIB, 32 * GIB)
    assert report.one("memory_graphs", peak_position=1)["peak_node"] == "B-op2"
    assert [
        (r["tensor"], r["producer"], r["output"]) for r in report["memory_largest_tensors"]
    ] == [
        (2, "B-op2", 0),
        (1, "B-op2", None),
        (7, "A-op1", 0),
        (0, "C-op3", 0),
    ]
    assert report["diagnostics"] == []


def test_lifetimes_equal_names_and_ends_past_the_graph(tmp_path):
    text = graph(
        0,
        *['node_mems { node_name: "Same-op1" }'] * 3,
        tensor(0, 1, 2, 1, life="GraphStart"),
        tensor(1, 2, 2, 2**64 - 1),
        tensor(2, 4, 2, 1),
        tensor(3, 8, 0, 2, life="Unheard"),
        tensor(4, 16, 5, 9),
    )
    report = read(tmp_path, encode(text))
    assert gibibytes(report, "usage_bytes") == [2, 2, 3]
    assert report.one("diagnostics", severity="warning")["count"] == 2


def test_what_is_live_at_the_peak_can_be_queried(tmp_path):
    answer = write_plan(tmp_path, nodes=300)
    report = analyse(tmp_path, "--set", "memory-plan.largest_tensors=7")
    assert [row["usage_bytes"] for row in report["memory_nodes"]] == answer.usage
    live = sql(tmp_path, "select size_bytes s from memory_tensors where at_peak order by s desc")
    sizes = [row["s"] for row in live]
    assert (len(sizes), sum(sizes) + GIB) == (answer.live_at_peak, max(answer.usage))
    assert [row["size_bytes"] for row in report["memory_largest_tensors"]] == sizes[:7]


def test_a_cut_graph_has_no_usage_and_costs_the_others_nothing(tmp_path):
    first, second = encode(EXAMPLE), encode(EXAMPLE.replace("graph_id: 1", "graph_id: 2"))
    for size in range(1, len(second) - 7, 9):
        report = read(tmp_path, first + second[:size], "--plugins", "memory-plan", status=3)
        assert report.one("memory_graphs", graph=1)["peak_bytes"] == 16 * GIB
        assert all(row["usage_bytes"] is None for row in report.rows("memory_nodes", graph=2))
        assert "memory_peaks" not in report or report["memory_peaks"] == []
    assert len(report.rows("memory_nodes", graph=2)) == 3


def test_sizes_that_would_overflow_are_damage(tmp_path):
    text = graph(0, "node_mems {}", *[tensor(number, 2**22) for number in range(3)])
    assert read(tmp_path, encode(text), status=3).one("memory_graphs")["peak_bytes"] is None


def test_export_with_shapes_and_step_marks(tmp_path):
    folder = tmp_path / "input"
    info = {
        "input_0": {"format": "ND", "data_type": "FLOAT32", "shape": "2"},
        "output_0": {"format": "NCHW", "data_type": "FLOAT16", "shape": "4,8"},
    }
    cell = json.dumps(info).replace('"', '""')
    header = "task_id,stream_id,block_dim,full_op_name,op_name,op_type,subgraph,op_info"
    write_lines(
        folder / "framework_raw_0.csv", [header, f'1,1,1,Default/B-op2,B-op2,B,Default,"{cell}"']
    )
    marks = {"fp_start": "Default/B-op2", "bp_end": "Default/C-op3"}
    (folder / "step_trace_point_info_0.json").write_text(json.dumps(marks))
    report = read(folder, encode(EXAMPLE + graph(2, "node_mems {}")))
    largest = report["memory_largest_tensors"][0]
    assert {key: largest[key] for key in info["output_0"]} == info["output_0"]

    summary, details = export(folder, tmp_path / "out")
    assert summary == dict(capacity=32, allocations=4, deallocations=4, peak_mem=16, static_mem=1)
    (plan,) = details.values()
    assert (plan["lines"], plan["fp_start"], plan["bp_end"]) == ([4, 16, 10], 11, 12)
    assert plan["nodes"][1] == {
        **dict(name="B-op2", fullname="Default/B-op2", node_id=11, allocations=2, size=12),
        **dict(allocated=12, inputs=[info["input_0"]], outputs=[info["output_0"]]),
    }
    live = [{entry["tensor_name"]: entry for entry in entries} for entries in plan["breakdowns"]]
    assert [sorted(name[0] for name in names) for names in live] == [
        *map(list, ["AC", "ABC", "BC"])
    ]
    assert live[2]["B-op2:0"] == {
        **dict(tensor_name="B-op2:0", tensor_id=2, size=8, type="output", **info["output_0"]),
        **dict(life_long="LifeLongGraphEnd", life_start=1, life_end=3),
    }


def test_export_thins_a_long_graph_and_says_so(tmp_path):
    answer = write_plan(tmp_path / "input", nodes=4100, tensors_per_node=2)
    summary, details = export(tmp_path / "input", tmp_path / "out")
    assert summary["peak_mem"] == max(answer.usage) / GIB
    assert details["1"]["lines"] == [usage / GIB for usage in answer.usage[::2]]
    assert (len(details["1"]["nodes"]), len(details["1"]["breakdowns"])) == (2050, 1)
    assert "thinned" in (tmp_path / "out" / "report.json").read_text()
