"""Makes the tutorial's plot, by running examples/python/dmrg.py. It needs Ketla and Matplotlib."""

import subprocess
import sys
from pathlib import Path

from matplotlib import pyplot

DOCS = Path(__file__).parents[1]
EXAMPLE = DOCS.parent / "examples/python/dmrg.py"
RUNS = {"With the mixer": ("1e-3", "#2a7f3f"), "Without it": ("0", "#3567b0")}
SWEEPS = 6

# tests/python/test_examples.py finds this by exact diagonalisation.
EXACT_ENERGY = -3.025922805691
PRINTED_PRECISION = 1e-12


def sweeps_of(mixing: str) -> list[list[str]]:
    command = [sys.executable, "-B", str(EXAMPLE), "--sweeps", str(SWEEPS), "--mixing", mixing]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return [line.split() for line in output.splitlines()[1:]]


if __name__ == "__main__":
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ketla", "font.size": 9})
    figure, panel = pyplot.subplots(figsize=(5.5, 2.8), layout="constrained")
    for label, (mixing, colour) in RUNS.items():
        rows = sweeps_of(mixing)
        errors = [max(float(row[3]) - EXACT_ENERGY, PRINTED_PRECISION) for row in rows]
        sweeps = [f"{row[0]}\nχ = {row[1]}" for row in rows]
        panel.semilogy(sweeps, errors, "o-", color=colour, label=label, markersize=4)
    panel.set(xlabel="Sweep", ylabel="Energy above the exact one")
    panel.legend(frameon=False)
    panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "dmrg-convergence.svg", metadata={"Date": None, "Creator": None})
