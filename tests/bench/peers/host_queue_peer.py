"""Polars on MindData's host queue file. Prints [batches, empty, full]."""

import json
import sys
from pathlib import Path

import polars as pl


def main(folder: Path) -> None:
    schema = dict.fromkeys(["kind", "extra", "batch", "value", "stamp"], pl.Int64)
    path = folder / "device_queue_profiling_0.txt"
    lines = pl.scan_csv(path, has_header=False, separator=" ", schema=schema)
    value = pl.col("value")
    groups = (
        lines.group_by("kind", "extra")
        .agg(
            batches=pl.len(),
            empty=(value == 0).sum(),
            full=(value == pl.col("extra")).sum(),
            mean=value.mean(),
        )
        .collect(engine="streaming")
    )
    print(json.dumps(groups.filter(kind=1).select("batches", "empty", "full").row(0)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
