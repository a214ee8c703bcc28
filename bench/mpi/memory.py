"""Measures the peak resident memory of ketla-mpi's largest rank, with GNU time.

The input is a symmetric Gaussian matrix in f64, and each rank has one thread.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

RANKS = 1, 2, 4


def measure(command: list[str], ranks: int, folder: Path) -> dict[str, float]:
    """The most that a rank took."""
    log = folder / "usage"
    log.write_text("")
    # With --json the summary goes to standard output, which is dropped.
    timed = ["time", "--format=%M %e", "--append", f"--output={log}", *command, "--json"]
    subprocess.run(
        ["mpirun", "--oversubscribe", "-n", str(ranks), *timed],
        check=True,
        cwd=folder,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        stdout=subprocess.DEVNULL,
    )
    kibibytes, seconds = np.loadtxt(log, ndmin=2).max(axis=0)
    return {"mib": kibibytes / 1024, "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/bin/ketla-mpi"))
    parser.add_argument("--order", type=int, default=4096)
    parser.add_argument("--json", type=Path, help="also write a line for each run")
    call = parser.parse_args()

    jobs = "eigh -o P", "eigh", f"svd --max-rank {call.order // 2} -o P", "qr -o P"
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        a = np.random.default_rng(0).standard_normal((call.order, call.order))
        np.save(Path(folder, "A.npy"), a + a.T)
        print(f"{'command':28} {'ranks':>5} {'MiB':>6} {'seconds':>8}")
        for job in jobs:
            command = [str(call.program.resolve()), *job.split(), "A.npy"]
            for ranks in RANKS:
                took = measure(command, ranks, Path(folder))
                print(f"{job:28} {ranks:5} {took['mib']:6.0f} {took['seconds']:8.1f}", flush=True)
                lines.append({"command": job, "order": call.order, "ranks": ranks, **took})
    if call.json:
        call.json.write_text("".join(json.dumps(line) + "\n" for line in lines))


if __name__ == "__main__":
    main()
