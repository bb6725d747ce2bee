"""Total nanoseconds by operator type in CANN's per-task tables or timeline, with DuckDB."""

import json
import sys

import duckdb

TABLE = """
SELECT "Type", sum("Duration(us)"::DOUBLE)
FROM read_csv($1 || '/**/*.csv', header = true, delim = ',', quote = '"', escape = '"',
              all_varchar = true, sample_size = 100)
GROUP BY ALL
"""
TIMELINE = """
SELECT CASE WHEN name LIKE 'hcom%' THEN 'all_reduce' ELSE split_part(name, '_', -1) END, sum(dur)
FROM read_json($1 || '/**/trace_view.json', format = 'array',
               columns = {name: 'VARCHAR', dur: 'DOUBLE', args: 'STRUCT("Task Type" VARCHAR)'})
WHERE args."Task Type" <> 'SDMA' OR name LIKE 'hcom%'
GROUP BY ALL
"""

rows = duckdb.execute(TIMELINE if "timeline" in sys.argv[2:] else TABLE, [sys.argv[1]]).fetchall()
print(json.dumps({kind: round(total * 1000) for kind, total in rows}))
