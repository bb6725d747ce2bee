"""Reads what --export trace wrote, and checks what a viewer relies on."""

import json
import zlib
from collections import defaultdict
from decimal import Decimal

from support.host import run


class Trace:
    """`spans` have `start` and `end` in ns, and the names of their `process` and `track`."""

    def __init__(self, path):
        self.bytes = path.read_bytes()
        inflater = zlib.decompressobj(wbits=31)
        text = inflater.decompress(self.bytes)
        assert inflater.eof and not inflater.unused_data, "one whole gzip member"
        events = json.loads(text, parse_float=Decimal)["traceEvents"]
        names = {(e["pid"], e["tid"]): e["args"].get("name") for e in events if _names(e)}
        for event in events:
            if event["ph"] != "M":
                event["start"] = int(event["ts"] * 1000)
                event["end"] = event["start"] + int(event.get("dur", 0) * 1000)
                event["process"] = names[event["pid"], 0]
                event["track"] = names[event["pid"], event["tid"]]
        self.steps = [e for e in events if e.get("cat") == "step"]
        self.spans = [e for e in events if e["ph"] == "X" and e["cat"] != "step"]
        self._check_tracks()
        self.arrows = self._follow_arrows(events)

    def _check_tracks(self):
        open_until = defaultdict(list)
        for span in sorted(self.spans + self.steps, key=lambda s: (s["start"], -s["end"])):
            ends = open_until[span["tid"]]
            while ends and ends[-1] <= span["start"]:
                ends.pop()
            assert not ends or (span["cat"] == "host" and span["end"] <= ends[-1]), span
            ends.append(span["end"])

    def _follow_arrows(self, events):
        """Pairs of spans. Each end of an arrow lies where a span starts."""
        at = {(span["tid"], span["start"]): span for span in self.spans}
        ends = defaultdict(dict)
        for event in events:
            if event["ph"] in "sf":
                assert event["ph"] not in ends[event["id"]]
                ends[event["id"]][event["ph"]] = at[event["tid"], event["start"]]
        return [(pair["s"], pair["f"]) for pair in ends.values()]

    def tracks(self):
        return {span["name"]: span["track"] for span in self.spans}


def _names(event):
    return event["ph"] == "M" and event["name"].endswith("_name")


def export_trace(source, folder, *args, **options):
    run(source, "-o", folder, "--export", "trace", *args, **options)
    return Trace(folder / "trace.json.gz")
