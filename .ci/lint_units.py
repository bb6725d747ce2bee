"""Prints the translation units that cover the sources named on standard input, largest first.

Also writes BUILD/lint/compile_commands.json for them, less the flags that only GCC knows.
"""

import json
import re
import sys
from pathlib import Path

build = Path(sys.argv[1]).resolve()
uncovered = {Path(line.strip()).resolve() for line in sys.stdin}
units: list[tuple[int, str]] = []
commands = []
for entry in json.loads((build / "compile_commands.json").read_text()):
    unit = (build / entry["file"]).resolve()
    grouped = re.findall(r"^#include<(.*)>$", unit.read_text(), re.MULTILINE)
    sources = {(build / name).resolve() for name in grouped} | {unit}
    if sources & uncovered:
        units.append((sum(path.stat().st_size for path in sources), str(unit)))
        uncovered -= sources
        command = re.sub(r" -fvect-cost-model=\w+", "", entry["command"])
        commands.append({**entry, "command": command})
(build / "lint" / "compile_commands.json").write_text(json.dumps(commands))
if uncovered:
    sys.exit(f"not part of the build, so they cannot be linted: {sorted(map(str, uncovered))}")
print(*(unit for _, unit in sorted(units, reverse=True)), sep="\n")
