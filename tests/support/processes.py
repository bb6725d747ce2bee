import time
from pathlib import Path


def wait_until(condition, seconds=60):
    """Polls until `condition()` is true, and returns its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def processes_mentioning(text):
    """The ids of live processes with `text` in their command line."""
    found = []
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if str(text).encode() in command.read_bytes():
                found.append(int(command.parent.name))
        except OSError:
            pass  # it ended meanwhile
    return found
