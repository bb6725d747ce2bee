"""MindSpore's per-rank cluster summaries."""

import pytest
from support.host import analyse, sql
from synthetic.cluster_files import write_hccl
from synthetic.gpu import write_lines

STEPS = "gpu_cluster_analyse_data-parallel_1_2_1.csv"


def read(folder, **options):
    return analyse(folder, "--plugins", "cluster-files", **options)


@pytest.mark.parametrize(
    "rows, steps, status",
    [
        (["1,2"], {1: 1}, 0),
        (["1,2", "1,2"], {1: 1}, 0),
        (["1,2", "3,4", "3,4"], {1: 1, 2: 3}, 0),
        (["1,2", "", "3,4", "5,6", "4,5", ""], {1: 1, 2: 3, 3: 5}, 0),
        (["1,2", "x,4", "5,6", "4,5"], {1: 1, 3: 5}, 3),
        (["1,2", "", "x,4", ",", "5,6", "4,5", ","], {1: 1, 3: 5}, 3),
        (["1,2", "3,4", "5,6", "4"], {1: 1, 2: 3, 3: 5}, 3),
        (["1,2", "-3,4", "5,6", "4,5"], {1: 1, 3: 5}, 3),
    ],
)
@pytest.mark.parametrize("title", [[], ["Rank 1", ""]])
def test_the_row_of_means_is_no_step(tmp_path, title, rows, steps, status):
    write_lines(tmp_path / STEPS, [*title, "computation_time,communication_alone_time", *rows])
    found = read(tmp_path, status=status).rows("recorded_breakdown", rank=1)
    assert {row["step"]: row["compute_ns"] / 1e6 for row in found} == steps


def test_bandwidth_is_total_size_over_total_time(tmp_path):
    size, duration = write_hccl(tmp_path, steps=400, operators=30, rank=1)
    link = read(tmp_path).one("links", source=0, target=1, transport="SDMA")
    assert (link["size_bytes"], link["duration_ns"]) == (size, duration)
    assert link["bytes_per_second"] == pytest.approx(size / duration * 1e9)
    text = "select type, count(*) n, sum(transit_bytes) size from recorded_collectives"
    assert sql(tmp_path, text) == [{"type": "all_reduce", "n": 12_000, "size": size}]


def test_a_peer_numbered_within_an_unknown_group_is_unknown(tmp_path):
    links = (
        '"{""0-1"": {""SDMA"": [1, 2, 0], ""RDMA"": [1, 3, 0]}, ""1-1"": {""SDMA"": [1, 4, 0]}}"'
    )
    header = "step_num,communication_cost,wait_cost,link_info"
    write_lines(tmp_path / "hccl_raw_5.csv", [header, f"1,3,0,{links}", '2,1,1,"{""0"'])
    rows = read(tmp_path, status=3)["links"]
    assert {row["size_bytes"]: (row["source"], row["target"]) for row in rows} == {
        2000: (None, 5),
        3000: (5, None),
        4000: (5, 5),
    }


def test_flops_by_sort_of_core(tmp_path):
    text = '{"cube_FLOPs": 8, "cube_FLOPS": 4, "vec_FLOPs": 2, "vec_FLOPS": 1}'
    (tmp_path / "flops_summary_0.json").write_text(text)
    rows = read(tmp_path)["flops"]
    assert [(r["unit"], r["megaflop"], r["gigaflop_per_second"], r["share"]) for r in rows] == [
        ("cube", 8, 4, None),
        ("vector", 2, 1, None),
    ]


def test_inference_steps_of_a_cluster_end_before_the_row_of_means(tmp_path):
    for rank in (0, 1):
        rows = ["1,0,100,100,10,10,90", f"2,100,300,200,{120 + rank},{20 + rank},{180 - rank}"]
        write_lines(
            tmp_path / f"step_trace_raw_{rank}_detail_time.csv",
            ["step_num,start_point,end_point,total,fp_point,iteration_interval,fp", *rows]
            + ["-" + rows[1][1:]],
        )
    query = "select rank, interval_ns, forward_backward_ns, tail_ns from steps where step = "
    found = [tuple(row.values()) for row in sql(tmp_path, query + "2", "--plugins", "step-trace")]
    assert found == [(0, 200, 1800, None), (1, 210, 1790, None)]
    assert sql(tmp_path, query + "3", "--plugins", "step-trace") == []


def test_a_flops_figure_that_is_no_number_is_reported(tmp_path):
    (tmp_path / "flops_summary_0.json").write_text('{"FLOPs": "8", "FLOPS": 4}')
    row = read(tmp_path, status=3).one("flops")
    assert (row["megaflop"], row["gigaflop_per_second"]) == (None, 4)
