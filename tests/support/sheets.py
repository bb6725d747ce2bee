"""Inputs for the test plugins in tests/plugins/, which know no vendor."""

import shutil

from support.host import BUILD

HEADER = "name,kind,start us,duration us,step\n"
ROWS = "conv,compute,100.5,10.25,1\nconv,compute,120,30,1\nsend,communication,140,20.001,1\n"


def capture(folder, rows=ROWS, header=HEADER):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sheet.csv").write_text(header + rows)
    return folder


def job(folder, ranks):
    """Rank r runs `conv` r + 1 times, for 10 us each."""
    for rank in range(ranks):
        rows = "".join(f"conv,compute,{20 * i},10,1\n" for i in range(rank + 1))
        capture(folder / str(rank), rows)
    return folder


def install(folder, *names):
    """A plugin folder holding copies of the named test plugins."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        shutil.copy2(BUILD / "tests" / "plugins" / f"{name}.so", folder)
    return folder
