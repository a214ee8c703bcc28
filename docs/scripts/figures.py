"""Makes the tables of README.md and the manual, and the plots, from docs/results.

Each table follows a comment such as <!-- table: sparse -->. With --check, this fails if a table is
out of date, and needs no Matplotlib.
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any, TypeAlias

DOCS = Path(__file__).parents[1]
PAGES = (
    DOCS.parent / "README.md",
    DOCS / "performance.md",
    DOCS / "hosts.md",
    DOCS / "compiled-codes.md",
)
MARKED_TABLE = re.compile(r"(?m)^(<!-- table: (\w+) -->\n)(?:\|.*\n)*")
BOUND_FACTOR = 30

# A case has been measured on one of these cards.
CARDS = "H100", "H200"

# Each table's cases, by machine. A case is in f64 unless a type follows it, and has no row until it
# has been measured.
TABLES = {
    "dense": {
        "GPU": """svd-half/graded/1024 svd-half/graded/2048 svd-half/graded/2048:c128
            svd-half/graded/2048:f32 svd-half/graded/4096 svd-eighth/graded/4096
            fastest/svd-half/theta/512 fastest/svd/graded/256 svd/gaussian/2048
            fastest/svd-few/5184 fastest/svd-few/5184:c128
            qr/gaussian/2048x1024 qr/gaussian/16384x1024 qr/graded/16384x1024""",
        "EPYC": "svd-half/graded/2048 svd/gaussian/64 qr/gaussian/16384x256",
    },
    "eigen": {
        "GPU": """eigh/gaussian/2048 eigh/gaussian/2048:c128 eigh/gaussian/16384
            eigvalsh/gaussian/16384 eigh-lowest100/gaussian/16384 eigh-lowest100/known/100000:f32
            corner/5184 corner/5184:c128 tridiag/uniform/100000 tridiag/uniform-1e-5/16384:f32""",
        "EPYC": "eigh/gaussian/1024 eigvalsh/gaussian/4096 one-thread/tridiag/uniform/8192",
    },
    "ragged": {
        "GPU": """fastest/ragged-svd/theta fastest/ragged-svd/bell700 fastest/ragged-svd/many96
            fastest/ragged-eigh/many96 fastest/ragged-qr/many96 fastest/ragged-gemm/many96""",
        "EPYC": "fastest/ragged-svd/theta fastest/ragged-svd/bell700 fastest/ragged-svd/many96",
    },
    "tensors": {
        "GPU": "permute/mps permute/qubits24 contract/two-site/1024",
        "EPYC": "permute/mps permute/qubits24 contract/two-site/256",
    },
    "dmrg": {
        "GPU": """update/hubbard/256 update/hubbard/1024 update/hubbard/4096
            update/hubbard/4096:c128 update/heisenberg/1024 update/heisenberg/4096
            update/heisenberg/8192 bond/hubbard/256 bond/hubbard/512 bond/hubbard/1024
            bond/hubbard/4096 bond/heisenberg/4096 bond-warm/hubbard/4096 bond-warm/heisenberg/4096
            sweep/hubbard/1024 sweep/spin1/2048""",
        "EPYC": "sweep-1/hubbard/256 sweep-1/hubbard/512 fastest/dmrg/u1/256",
    },
    "sparse": {
        "GPU": """spgemm/stencil27/100 spgemm/heisenberg/20 spgemm/rmat16/16 spgemm/rmat16/18
            spmv/heisenberg/22 spmm8/heisenberg/20""",
        "EPYC": """spgemm-graphblas/stencil27/48 one-thread/spgemm/stencil27/48
            one-thread/spmv/heisenberg/22""",
    },
    "python": {
        "GPU": """python/qr/gaussian/2048x1024 python/spgemm/stencil27/64 python/bond/hubbard/1024
            quimb/sweep/20x256 ctmrg/6x144 ctmrg-gradient/6x144""",
        "EPYC": """python/svd/graded/1024 python/qr/gaussian/2048x512
            python/bond/hubbard/256 ctmrg/4x64 ctmrg-gradient/4x64""",
    },
    "tenpy": {
        "GPU": """tenpy/dmrg/hubbard/1024 tenpy/dmrg/heisenberg/1024 tenpy/tdvp/512:c128
            tenpy/tebd/512:c128""",
        "EPYC": "tenpy/dmrg/hubbard/512",
    },
    "preload": {
        "GPU": """preload/svd/graded/2048 preload/svd/graded/512 preload/svd/graded/32
            preload/eigh/gaussian/2048 preload/eigh/gaussian/512
            preload/scipy/svd/graded/2048 preload/scipy/eigh/gaussian/2048""",
    },
    "processors": {
        "Xeon": """mkl-16/svd-half/graded/2048 mkl-16/svd/graded/300 mkl-16/eigh/gaussian/2048
            mkl-16/qr/gaussian/4096x1024 numpy-16/eigh/gaussian/2048 numpy-16/svd/graded/300
            sweep-16/hubbard/1024 python/svd-stack/1000000x2x2""",
        "EPYC": "python/svd-stack/1000000x2x2",
    },
    "mpi": {"EPYC": "mpi/svd-half/graded/2000 mpi/eigh/gaussian/2048 mpi/qr/gaussian/4096x2048"},
    "slower": {
        "EPYC": "python/fastest/qr/gaussian/4x4 python/one-thread/spgemm/stencil27/32",
        "GPU": """qr/graded/512x256 python/qr/gaussian/32x16 transpose/heisenberg/20
            spmv/rmat16/20""",
    },
}
# The README and its plot show these machines, with these titles and colours.
FEATURED = {"GPU": ("H100 or H200", "#2a7f3f"), "EPYC": ("Two CPU cores", "#3567b0")}
PLOTTED = {
    "GPU": """svd-half/graded/2048 svd-half/graded/4096 fastest/svd-half/theta/512
        qr/gaussian/16384x1024 eigh/gaussian/2048 fastest/ragged-svd/many96 spgemm/stencil27/100""",
    "EPYC": """svd-half/graded/2048 qr/gaussian/16384x256 eigh/gaussian/1024
        fastest/ragged-svd/many96 fastest/dmrg/u1/256 spgemm-graphblas/stencil27/48""",
}
# The README's rows, with their case on each featured machine.
HEADLINES = {
    "TeNPy's DMRG of a Hubbard cylinder at bond dimension 1024 (512 on the CPU)": [
        "tenpy/dmrg/hubbard/1024",
        "tenpy/dmrg/hubbard/512",
    ],
    "TeNPy's TDVP at bond dimension 512, in c128": ["tenpy/tdvp/512:c128", ""],
    "TeNPy's TEBD at bond dimension 512, in c128": ["tenpy/tebd/512:c128", ""],
    "quimb's DMRG at bond dimension 256": ["quimb/sweep/20x256", ""],
    "A CTMRG step in PyTorch at D = 6 and χ = 144": ["ctmrg/6x144", ""],
    "The gradient of six such steps": ["ctmrg-gradient/6x144", ""],
    "SVD of order 2048, 14 decades deep, keeping half": ["svd-half/graded/2048"] * 2,
    "SVD of a DMRG wave function of order 512, keeping half": ["fastest/svd-half/theta/512", ""],
    "The 144 largest singular values and vectors at order 5184": ["fastest/svd-few/5184", ""],
    "QR of 16384 x 1024 (x 256 on the CPU)": ["qr/gaussian/16384x1024", "qr/gaussian/16384x256"],
    "All eigenpairs at order 2048 (1024 on the CPU)": ["eigh/gaussian/2048", "eigh/gaussian/1024"],
    "All eigenvalues at order 16,384": ["eigvalsh/gaussian/16384", ""],
    "All eigenvalues and 100 vectors at order 100,000, in f32": [
        "eigh-lowest100/known/100000:f32",
        "",
    ],
    "Truncated SVD of 300 blocks of order 4 to 96": ["fastest/ragged-svd/many96"] * 2,
    "Sparse square of a 27-point stencil": [
        "spgemm/stencil27/100",
        "spgemm-graphblas/stencil27/48",
    ],
}
Result: TypeAlias = dict[str, Any]


@cache
def read(name: str) -> list[Result]:
    if name == "gpu":
        return [one for card in CARDS for one in read(card.lower())]
    return [json.loads(line) for line in (DOCS / f"results/{name}.jsonl").read_text().splitlines()]


def speed_up(result: Result) -> float:
    return float((result["baseline_ms"] or 0) / result["ms"])


def name_of(result: Result) -> str:
    return f"{result['case']}:{result['dtype']}".removesuffix(":f64")


def results_of(machine: str, names: str) -> list[Result]:
    """Returns the run with the median speed-up, for each of these cases that has been measured."""
    found = []
    for name in names.split():
        runs = sorted((one for one in read(machine.lower()) if name_of(one) == name), key=speed_up)
        if any("unfair" in one or one.get("accuracy", 0) > BOUND_FACTOR for one in runs):
            sys.exit(f"{name} on the {machine} has an unfair baseline or an inaccurate result")
        if runs:
            found.append(runs[(len(runs) - 1) // 2])
    return found


def markdown(rows: Iterable[Iterable[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def case_row(machine: str, one: Result) -> list[str]:
    machine = next((card for card in CARDS if card in one.get("machine", "")), machine)
    case = f"`{one['case']}`, {one['dtype']}".removesuffix(", f64")
    time = f"{one['ms']:,.0f}" if one["ms"] >= 999.5 else f"{one['ms']:.3g}"
    if not one["baseline_ms"]:
        return [machine, case, time, "None", ""]
    setting = f" ({one['baseline_setting']})" if "baseline_setting" in one else ""
    return [machine, case, time, f"`{one['baseline']}`{setting}", f"{speed_up(one):.2f}"]


def case_table(cases: dict[str, str]) -> str:
    rows = [
        ["Machine", "Case", "Ketla, ms", "Baseline", "Speed-up"],
        ["---", "---", "--:", "---", "--:"],
    ]
    for machine, names in cases.items():
        rows += [case_row(machine, one) for one in results_of(machine, names)]
    return markdown(rows)


def headline(machine: str, name: str) -> str:
    for one in results_of(machine, name):
        if one["baseline_ms"]:
            return f"{speed_up(one):.1f}x `{one['baseline']}`"
        return f"{one['ms'] / 1e3:.0f} s"
    return ""


def headline_table() -> str:
    rows = [["f64, unless said", *(title for title, _ in FEATURED.values())], ["---"] * 3]
    for work, cases in HEADLINES.items():
        cells = list(map(headline, FEATURED, cases))
        if any(cells):
            rows.append([work, *cells])
    return markdown(rows)


def sweep_table() -> str:
    rows = [
        ["Machine", "Operation", "Points", "Worst speed-up", "Median", "Best"],
        ["---", "---", "--:", "--:", "--:", "--:"],
    ]
    for machine in "H100", "CPU":
        runs = read(f"sweep-{machine.lower()}")
        points = [one for one in runs if one["algorithm"] != "vendor" or one["fell_back"]]
        for operation, prefix in ("SVD", "svd"), ("QR", "qr"), ("eigh", "eig"):
            ratios = [speed_up(one) for one in points if one["case"].startswith(prefix)]
            figures = (f"{ratio:.2f}" for ratio in (min(ratios), median(ratios), max(ratios)))
            rows.append([machine, operation, str(len(ratios)), *figures])
    return markdown(rows)


def memory_table() -> str:
    commands: defaultdict[str, dict[int, Result]] = defaultdict(dict)
    for one in read("mpi-memory"):
        commands[one["command"]][one["ranks"]] = one
    rows = [
        ["Command", "1 rank", "2 ranks", "4 ranks", "Seconds on 2 ranks"],
        ["---", "--:", "--:", "--:", "--:"],
    ]
    for command, runs in commands.items():
        peaks = [f"{runs[ranks]['mib']:.0f}" for ranks in (1, 2, 4)]
        rows.append([f"`{command}`", *peaks, f"{runs[2]['seconds']:.1f}"])
    return markdown(rows)


def table(name: str) -> str:
    others = {"headlines": headline_table, "memory": memory_table, "sweeps": sweep_table}
    return others[name]() if name in others else case_table(TABLES[name])


def renewed(page: str) -> str:
    return MARKED_TABLE.sub(lambda found: found[1] + table(found[2]), page)


def plot() -> None:
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ketla", "font.size": 9})
    figure, panels = pyplot.subplots(1, 2, figsize=(10, 2.7), layout="constrained")
    for panel, (machine, (title, colour)) in zip(panels, FEATURED.items(), strict=True):
        results = results_of(machine, PLOTTED[machine])[::-1]
        labels = [
            f"{one['case'].removeprefix('fastest/')}\nagainst {one['baseline']}" for one in results
        ]
        bars = panel.barh(labels, [speed_up(one) for one in results], color=colour)
        panel.bar_label(bars, fmt="%.1fx", padding=3)
        panel.axvline(1, color="black", linewidth=0.8)
        panel.set_title(f"{title}: speed-up in f64")
        panel.tick_params(axis="y", labelsize=7.5, length=0)
        panel.margins(x=0.1)
        panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "speed-ups.svg", metadata={"Date": None, "Creator": None})


def plot_sweeps() -> None:
    """Plots TeNPy's sweeps on the H100 against the bond dimension, with and without Ketla."""
    from matplotlib import pyplot

    prefix = "tenpy/dmrg/hubbard/"
    names = {one["case"] for one in read("h100") if one["case"].startswith(prefix)}
    bonds = sorted(int(name.removeprefix(prefix)) for name in names)
    results = results_of("H100", " ".join(f"{prefix}{bond}" for bond in bonds))
    figure, panel = pyplot.subplots(figsize=(6.5, 3), layout="constrained")
    sides = ("baseline_ms", "TeNPy alone", "#555555"), ("ms", "With Ketla", FEATURED["GPU"][1])
    for field, label, colour in sides:
        points = [(bond, one[field] / 1e3) for bond, one in zip(bonds, results, strict=True)]
        panel.loglog(*zip(*points, strict=True), "o-", color=colour, label=label)
        for point in points:
            text = f"{point[1]:.3g} s"
            panel.annotate(text, point, xytext=(0, 6), textcoords="offset points", ha="center")
    panel.set_title("TeNPy's DMRG of a Hubbard cylinder, on an H100 and its host")
    panel.set(xlabel="Bond dimension", ylabel="Seconds for a sweep")
    panel.set_xticks(bonds, list(map(str, bonds)))
    panel.set_xticks([], minor=True)
    panel.margins(x=0.08, y=0.15)
    panel.spines[["top", "right"]].set_visible(False)
    panel.legend(frameon=False)
    figure.savefig(DOCS / "tenpy-sweeps.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    only_check = sys.argv[1:] == ["--check"]
    for page in PAGES:
        if not only_check:
            page.write_text(renewed(page.read_text()))
        elif page.read_text() != renewed(page.read_text()):
            sys.exit(f"{page.name} is out of date: run python3 docs/scripts/figures.py")
    if not only_check:
        plot()
        plot_sweeps()
