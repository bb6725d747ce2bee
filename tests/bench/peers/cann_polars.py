"""Total nanoseconds by operator type in CANN's per-task tables, with Polars.

With the argument `operators` it builds the sorted table of operators, and totals that.
"""

import json
import sys
from pathlib import Path

import polars as pl

files = sorted(Path(sys.argv[1]).rglob("*.csv"))
rows = pl.scan_csv(files, infer_schema=False, schema_overrides={"Duration(us)": pl.Float64})
us = pl.col("Duration(us)")
if "operators" in sys.argv[2:]:
    rows = (
        rows.group_by("Name")
        .agg(pl.first("Type"), us.sum(), count=pl.len(), low=us.min(), high=us.max())
        .sort(us, descending=True)
        .collect()
        .lazy()
    )
totals = rows.group_by("Type").agg(us.sum()).collect(engine="streaming")
print(json.dumps({kind: round(total * 1000) for kind, total in totals.iter_rows()}))
