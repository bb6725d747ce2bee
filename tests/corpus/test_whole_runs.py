"""All plugins at once, on all captures at once."""

import shutil

from support.host import analyse, run


def test_mixed_back_ends_give_one_report_whatever_the_threads(corpus, tmp_path):
    for name in "ascend-job3", "gpu-mindbnb":
        shutil.copytree(corpus / name / "input", tmp_path / name)
    report = analyse(tmp_path, "-j", 1)
    captures = {row["backend"]: row["capture"] for row in report["captures"]}
    assert len(report["captures"]) == 2
    assert len(report.rows("operators", capture=captures["ascend"])) == 199
    assert report.total("operators", "total_ns", capture=captures["ascend"]) == 1_771_382_850
    assert report.total("kernels", "count", capture=captures["gpu"]) == 330
    for threads in 2, 3, 16:
        assert analyse(tmp_path, "-j", threads).text == report.text


def test_sharded_isolated_and_plain_runs_agree(corpus, tmp_path):
    slow_or_damaged = ("kineto-large-v100", "cann-csv-variants")
    inputs = [path for path in corpus.glob("*/input") if path.parent.name not in slow_or_damaged]
    plain = analyse(*inputs)
    assert {row["backend"] for row in plain["captures"]} >= {"ascend", "gpu", "cpu"}
    assert str(corpus) not in plain.text
    assert analyse(*inputs, "--isolate").text == plain.text
    for index in range(3):
        run(*inputs, "--shard", f"{index}/3", "-o", tmp_path)
    assert run("merge", tmp_path, "--json").stdout == plain.text
