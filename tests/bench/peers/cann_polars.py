"""Total nanoseconds by operator type in CANN's per-task tables, with Polars."""

import json
import sys
from pathlib import Path

import polars as pl

files = sorted(Path(sys.argv[1]).rglob("*.csv"))
totals = (
    pl.scan_csv(files, infer_schema=False, schema_overrides={"Duration(us)": pl.Float64})
    .group_by("Type")
    .agg(pl.col("Duration(us)").sum())
    .collect(engine="streaming")
)
print(json.dumps({kind: round(total * 1000) for kind, total in totals.iter_rows()}))
