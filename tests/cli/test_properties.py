"""What must hold for every format, tried on the fuzzers' samples with every plugin on."""

import gzip
import random

import pytest
from fuzz.samples import SAMPLES
from support.host import analyse

TOTALS = [
    ("operators", "count"),
    ("operators", "total_ns"),
    ("kernels", "total_ns"),
    ("input_waits", "wait_ns"),
    ("links", "size_bytes"),
]


@pytest.fixture(params=sum(SAMPLES.values(), []), ids=lambda write: write.__name__)
def files(request, tmp_path):
    request.param(tmp_path / "input")
    return sorted(path for path in tmp_path.rglob("*") if path.is_file())


def totals(report):
    """Host operators are left out: they stand in when a trace has lost all its device work."""
    return {
        (name, column): sum(row[column] or 0 for row in report[name] if row.get("side") != "host")
        for name, column in TOTALS
        if name in report
    }


def test_blocks_threads_isolation_and_gzip_change_nothing(tmp_path, files):
    expected = analyse(tmp_path, "-j", 1).text
    assert analyse(tmp_path, "-j", 3, env={"MSPROF_BLOCK_BYTES": 37}).text == expected
    assert analyse(tmp_path, "--isolate").text == expected
    for path in files:
        path.with_name(path.name + ".gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert analyse(tmp_path).text.replace('.gz"', '"') == expected


def test_a_cut_fails_no_plugin_and_raises_no_total(tmp_path, files):
    whole = totals(analyse(tmp_path))
    rng = random.Random(1)
    for path in files * max(1, 4 // len(files)):
        content = path.read_bytes()
        size = rng.randrange(len(content))
        path.write_bytes(content[:size])
        report = analyse(tmp_path, status=None)
        assert report.status in (0, 3), (path.name, size)
        assert not report.rows("plugin_runs", status="failed"), (path.name, size)
        assert all(n <= whole[key] for key, n in totals(report).items()), (path.name, size)
        path.write_bytes(content)
