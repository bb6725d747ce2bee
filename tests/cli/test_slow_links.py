"""The plugin `slow-links`, on communication matrices written here."""

import json

import pytest
from support.host import analyse
from synthetic.cann import GROUP_ID


def slow_links(folder, links, *options, group_id=GROUP_ID):
    """`links` maps (source, target) to transport, MB and GB/s. Each rank records what it sent."""
    ranks = sorted({rank for link in links for rank in link})
    for rank in ranks:
        matrix = {
            f"{source}-{target}": {
                "Transport Type": transport,
                "Transit Size(MB)": size,
                "Transit Time(ms)": size / rate,
                "Bandwidth(GB/s)": rate,
            }
            for (source, target), (transport, size, rate) in links.items()
            if source == rank
        }
        root = folder / f"synthetic{rank}_ascend_pt"
        (root / "ASCEND_PROFILER_OUTPUT").mkdir(parents=True)
        group = dict(group_name="default_group", group_rank=rank, global_ranks=ranks)
        files = {
            f"profiler_info_{rank}.json": {"rank_id": rank},
            "profiler_metadata.json": {"parallel_group_info": {"group_name_0": group}},
            "ASCEND_PROFILER_OUTPUT/communication_matrix.json": {
                "step1": {"collective": {f"allreduce-total@{group_id}": matrix}, "p2p": {}}
            },
        }
        for name, content in files.items():
            (root / name).write_text(json.dumps(content))
    return analyse(folder, *options).rows("findings", rule="slow-link")


def mesh():
    return {(a, b): ("HCCS", 600, 20 - 0.1 * (a + b)) for a in range(4) for b in range(4) if a != b}


def test_one_slow_link(tmp_path):
    [finding] = slow_links(tmp_path, {**mesh(), (2, 1): ("HCCS", 600, 10)})
    assert "from rank 2 to rank 1" in finding["summary"] and finding["rank"] == 2
    assert finding["recoverable_ns"] == pytest.approx(600e6 / 10 - 600e6 / 19.7, rel=0.01)


def test_a_far_slower_link_is_found_among_those_with_other_traffic(tmp_path):
    [finding] = slow_links(tmp_path, {**mesh(), (2, 1): ("HCCS", 300, 8)})
    assert "from rank 2 to rank 1" in finding["summary"]


def test_ends_are_named_by_position_where_the_group_is_not_described(tmp_path):
    [finding] = slow_links(tmp_path, {**mesh(), (2, 1): ("HCCS", 600, 10)}, group_id=123456)
    assert "from member 2 of group 123456 to member 1 of group 123456" in finding["summary"]


def test_the_slow_links_of_one_rank_are_one_finding(tmp_path):
    [finding] = slow_links(tmp_path, {**mesh(), **{(a, 3): ("HCCS", 600, 9) for a in range(3)}})
    assert finding["summary"].startswith("3 HCCS links of rank 3 ")


@pytest.mark.parametrize(
    "odd",
    [
        {},
        {(0, 1): ("RDMA", 600, 5)},
        {(0, 1): ("HCCS", 2, 5)},
        {(0, 1): ("HCCS", 300, 14)},
        {(0, 0): ("HCCS", 600, 5)},
        {(0, 1): ("HCCS", 0.001, 0.001), (1, 0): ("HCCS", 0.001, 0.1)},
    ],
    ids=[
        "healthy",
        "other transport",
        "far less traffic",
        "other traffic",
        "to itself",
        "tiny messages",
    ],
)
def test_only_like_is_compared_with_like(tmp_path, odd):
    assert slow_links(tmp_path, {**mesh(), **odd}) == []


def test_two_jobs_are_not_compared(tmp_path):
    assert slow_links(tmp_path / "old", {link: ("HCCS", 600, 8) for link in mesh()}) == []
    assert slow_links(tmp_path / "new", mesh()) == []
    assert analyse(tmp_path).rows("findings", rule="slow-link") == []


def test_the_threshold_is_an_option(tmp_path):
    links = {**mesh(), (2, 1): ("HCCS", 600, 17)}
    assert slow_links(tmp_path / "default", links) == []
    assert len(slow_links(tmp_path / "strict", links, "--set", "slow-links.min_shortfall=0.1")) == 1
