"""Records traces on this machine's GPU, for the tests in this folder."""

import argparse
import subprocess
import sys
from pathlib import Path

from live.workloads import WORKLOADS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m live", description=__doc__)
    parser.add_argument("folder", type=Path, help="gets a new folder for each workload")
    parser.add_argument("names", nargs="*", default=WORKLOADS, help=", ".join(WORKLOADS))
    options = parser.parse_args()
    failed = []
    for name in options.names:
        folder = options.folder / name
        folder.mkdir(parents=True)
        launcher = [sys.executable, "-m", "torch.distributed.run", "--local-addr=127.0.0.1"]
        ranks = f"--nproc-per-node={WORKLOADS[name].ranks}"
        if subprocess.run([*launcher, ranks, "-m", "live.record", name, str(folder)]).returncode:
            failed.append(name)
    if failed:
        raise SystemExit(f"not recorded: {', '.join(failed)}")


main()
