"""Makes the measured tables, sentences and plots of README.md and the manual, from docs/results.

Each table or sentence follows a comment such as <!-- table: sparse -->, and ends at a blank line.
A case that has not been measured is left out, and named on standard error. With --check, this fails
if a page or a plot is out of date, and needs no Matplotlib.
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any, TypeAlias

DOCS = Path(__file__).parents[1]
PAGES = DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))
MARKED = re.compile(r"(?m)^(<!-- (?:table|sentence): (\w+) -->\n)(?:.+\n)*")
BOUND_FACTOR = 30

# A machine's results are in the file of its name.
HARDWARE = {
    "H100": "An NVIDIA H100 80GB HBM3, with CUDA 13.0",
    "Xeon": "The 16 Sapphire Rapids cores of the H100's host",
    "EPYC": "Two cores of a virtual machine, with OpenBLAS 0.3.21. Speed-ups there can vary "
    "twofold between runs.",
}

# Each table's cases, by machine. A case is in f64 unless a type follows it.
TABLES = {
    "dense": {
        "H100": """svd-half/graded/1024 svd-half/graded/2048 svd-half/graded/2048:c128
            svd-half/graded/2048:f32 svd-half/graded/4096 svd-eighth/graded/4096
            fastest/svd-half/theta/512 svd/gaussian/2048 fastest/svd-few/5184
            qr/gaussian/2048x1024 qr/gaussian/16384x1024 qr/graded/16384x1024""",
        "EPYC": "svd-half/graded/2048 svd/gaussian/64 qr/gaussian/16384x256",
    },
    "eigen": {
        "H100": """eigh/gaussian/2048 eigh/gaussian/2048:c128 eigh/gaussian/16384
            eigvalsh/gaussian/16384 eigh-lowest100/gaussian/16384 eigh-lowest100/known/100000:f32
            corner/5184 tridiag/uniform/100000""",
        "EPYC": "eigh/gaussian/1024 one-thread/tridiag/uniform/8192",
    },
    "ragged": {
        "H100": "fastest/ragged-svd/theta fastest/ragged-svd/bell700 fastest/ragged-svd/many96",
        "EPYC": "fastest/ragged-svd/bell700 fastest/ragged-svd/many96",
    },
    "tensors": {
        "H100": "permute/mps permute/qubits24 contract/two-site/1024",
        "EPYC": "permute/mps permute/qubits24 contract/two-site/256",
    },
    "dmrg": {
        "H100": """bond/hubbard/256 bond/hubbard/1024 bond/hubbard/4096 bond-warm/hubbard/4096
            update/hubbard/4096 bond/heisenberg/4096 update/heisenberg/4096 sweep/spin1/2048""",
        "EPYC": "sweep-1/hubbard/256 sweep-1/hubbard/512",
    },
    "sparse": {
        "H100": """spgemm/stencil27/100 spgemm/heisenberg/20 spgemm/rmat16/16 spgemm/rmat16/18
            spmv/heisenberg/22""",
        "EPYC": "spgemm-graphblas/stencil27/48",
    },
    "python": {
        "H100": "python/bond/hubbard/1024 quimb/sweep/20x256 ctmrg/6x144 ctmrg-gradient/6x144",
        "EPYC": """python/svd/graded/1024 python/qr/gaussian/2048x512
            python/bond/hubbard/256 ctmrg/4x64 ctmrg-gradient/4x64""",
    },
    "tenpy": {
        "H100": """tenpy/dmrg/hubbard/1024 tenpy/dmrg/heisenberg/1024 tenpy/tdvp/512:c128
            tenpy/tebd/512:c128""",
        "EPYC": "tenpy/dmrg/hubbard/512",
    },
    "preload": {
        "H100": """preload/svd/graded/2048 preload/svd/graded/32 preload/eigh/gaussian/2048
            preload/scipy/eigh/gaussian/2048""",
    },
    "processors": {
        "Xeon": """mkl-16/svd-half/graded/2048 mkl-16/svd/graded/300 mkl-16/eigh/gaussian/2048
            mkl-16/qr/gaussian/4096x1024 numpy-16/eigh/gaussian/2048 numpy-16/svd/graded/300
            sweep-16/hubbard/1024""",
        "EPYC": "python/svd-stack/1000000x2x2",
    },
    "mpi": {"EPYC": "mpi/svd-half/graded/2000 mpi/eigh/gaussian/2048 mpi/qr/gaussian/4096x2048"},
    "slower": {
        "H100": "qr/graded/512x256 transpose/heisenberg/20 spmv/rmat16/20",
        "EPYC": "one-thread/spmv/heisenberg/22 python/one-thread/spgemm/stencil27/32",
    },
}
# The bars of the README's plot.
PROGRAMS = {
    "TeNPy: DMRG sweep, Hubbard cylinder, χ = 1024": ("H100", "tenpy/dmrg/hubbard/1024"),
    "TeNPy: DMRG sweep, Heisenberg cylinder, χ = 1024": ("H100", "tenpy/dmrg/heisenberg/1024"),
    "TeNPy: TDVP step, Hubbard chain, χ = 512": ("H100", "tenpy/tdvp/512:c128"),
    "TeNPy: TEBD step, Heisenberg chain, χ = 512": ("H100", "tenpy/tebd/512:c128"),
    "quimb: DMRG sweep, Heisenberg chain, χ = 256": ("H100", "quimb/sweep/20x256"),
    "PyTorch: CTMRG step, D = 6, χ = 144": ("H100", "ctmrg/6x144"),
    "TeNPy: DMRG sweep, Hubbard cylinder, χ = 512": ("EPYC", "tenpy/dmrg/hubbard/512"),
}
# The cases of the plot of TeNPy's sweeps against the bond dimension.
GROWING = "tenpy/dmrg/hubbard/256 tenpy/dmrg/hubbard/512 tenpy/dmrg/hubbard/1024"
# The README's rows, with their cases on the GPU and on the EPYC.
HEADLINES = {
    "SVD of order 2048, keeping half of values that span 14 decades": ["svd-half/graded/2048"] * 2,
    "The 144 largest singular values and vectors at order 5184": ["fastest/svd-few/5184", ""],
    "Truncated SVD of 17 blocks of orders up to 700": ["fastest/ragged-svd/bell700"] * 2,
    "Truncated SVD of 300 blocks of orders up to 96": ["fastest/ragged-svd/many96"] * 2,
    "QR of 16384 × 1024 (× 256 on the CPU)": ["qr/gaussian/16384x1024", "qr/gaussian/16384x256"],
    "All eigenpairs at order 2048 (1024 on the CPU)": ["eigh/gaussian/2048", "eigh/gaussian/1024"],
    "All eigenvalues at order 16,384": ["eigvalsh/gaussian/16384", ""],
    "Sparse square of a 27-point stencil": [
        "spgemm/stencil27/100",
        "spgemm-graphblas/stencil27/48",
    ],
}
GPU_COLOUR, CPU_COLOUR, PEER_COLOUR = "#2a7f3f", "#3567b0", "#555555"

Result: TypeAlias = dict[str, Any]


@cache
def read(name: str) -> list[Result]:
    path = DOCS / f"results/{name.lower()}.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def speed_up(result: Result) -> float:
    return float((result["baseline_ms"] or 0) / result["ms"])


def name_of(result: Result) -> str:
    return f"{result['case']}:{result['dtype']}".removesuffix(":f64")


def result_of(machine: str, name: str) -> Result | None:
    """Returns the case's run with the median speed-up. Its `place` is the machine that ran it."""
    runs = sorted((one for one in read(machine) if name_of(one) == name), key=speed_up)
    if any("unfair" in one or one.get("accuracy", 0) > BOUND_FACTOR for one in runs):
        sys.exit(f"{name} on the {machine} has an unfair baseline or an inaccurate result")
    return runs[(len(runs) - 1) // 2] | {"place": machine} if runs else None


def results_of(machine: str, names: str) -> list[Result]:
    return [one for name in names.split() if (one := result_of(machine, name))]


def tabulated() -> list[tuple[str, str]]:
    """Returns the machine and the name of each case of the tables."""
    return [
        (machine, name)
        for cases in TABLES.values()
        for machine, names in cases.items()
        for name in names.split()
    ]


def times(result: Result) -> str:
    ratio = speed_up(result)
    return f"{ratio:.0f}" if ratio >= 9.95 else f"{ratio:.1f}"


def duration(ms: float) -> str:
    return f"{ms / 1e3:.3g} s" if ms >= 999.5 else f"{ms:.3g} ms"


def markdown(rows: Iterable[Iterable[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def case_row(one: Result) -> list[str]:
    case = f"`{one['case']}`, {one['dtype']}".removesuffix(", f64")
    time = f"{one['ms']:,.0f}" if one["ms"] >= 999.5 else f"{one['ms']:.3g}"
    if not one["baseline_ms"]:
        return [one["place"], case, time, "None", ""]
    setting = f" ({one['baseline_setting']})" if "baseline_setting" in one else ""
    return [one["place"], case, time, f"`{one['baseline']}`{setting}", f"{speed_up(one):.2f}"]


def case_table(cases: dict[str, str]) -> str:
    rows = [
        ["Machine", "Case", "Ketla, ms", "Baseline", "Speed-up"],
        ["---", "---", "--:", "---", "--:"],
    ]
    for machine, names in cases.items():
        rows += [case_row(one) for one in results_of(machine, names)]
    return markdown(rows)


def machine_table() -> str:
    return markdown([("Machine", "Hardware"), ("---", "---"), *HARDWARE.items()])


def headline_table() -> str:
    rows = []
    for work, cases in HEADLINES.items():
        found = list(map(result_of, ("H100", "EPYC"), cases))
        if any(found):
            rows.append([work, *(f"{times(x)}× `{x['baseline']}`" if x else "" for x in found)])
    titles = ["In double precision", "H100", "Two CPU cores"]
    return markdown([titles, ["---"] * 3, *rows])


def gain_sentence() -> str:
    gains = []
    if one := result_of("H100", "tenpy/dmrg/hubbard/1024"):
        gains.append(f"{times(one)} times as fast on an H100 at bond dimension 1024")
    if one := result_of("EPYC", "tenpy/dmrg/hubbard/512"):
        gains.append(f"{times(one)} times as fast on two CPU cores at bond dimension 512")
    return f"Its DMRG of a Hubbard cylinder then runs {', and '.join(gains)}.\n" if gains else ""


def sweep_table() -> str:
    rows = [
        ["Machine", "Operation", "Points", "Worst speed-up", "Median", "Best"],
        ["---", "---", "--:", "--:", "--:", "--:"],
    ]
    for machine in "H100", "CPU":
        runs = read(f"sweep-{machine}")
        points = [one for one in runs if one["algorithm"] != "vendor" or one["fell_back"]]
        for operation, prefix in ("SVD", "svd"), ("QR", "qr"), ("eigh", "eig"):
            ratios = [speed_up(one) for one in points if one["case"].startswith(prefix)]
            if ratios:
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


def marked_text(name: str) -> str:
    others = {
        "gain": gain_sentence,
        "headlines": headline_table,
        "machines": machine_table,
        "memory": memory_table,
        "sweeps": sweep_table,
    }
    return others[name]() if name in others else case_table(TABLES[name])


def renewed(page: str) -> str:
    return MARKED.sub(lambda found: found[1] + marked_text(found[2]), page)


def draw_programs(panel: Any, results: list[Result]) -> None:
    """Draws the speed-up of each whole program over the package that it otherwise runs on."""
    from matplotlib.patches import Patch

    titles = {name: title for title, (_, name) in PROGRAMS.items()}
    colours = [GPU_COLOUR if one["place"] == "H100" else CPU_COLOUR for one in results]
    bars = panel.barh(
        [titles[name_of(one)] for one in results], list(map(speed_up, results)), color=colours
    )
    labels = [
        f"{times(one)}×  ({duration(one['baseline_ms'])} → {duration(one['ms'])})"
        for one in results
    ]
    panel.bar_label(bars, labels, padding=4)
    keys = {GPU_COLOUR: "Ketla on an H100", CPU_COLOUR: "Ketla on two CPU cores"}
    handles = [Patch(color=colour, label=key) for colour, key in keys.items() if colour in colours]
    panel.legend(handles=handles, frameon=False, loc="lower right")
    panel.invert_yaxis()
    panel.set(xlabel="Speed-up over the same program without Ketla")
    panel.tick_params(axis="y", length=0)
    panel.margins(x=0.55)


def draw_growth(panel: Any, results: list[Result]) -> None:
    """Draws the time of TeNPy's sweep against the bond dimension, with and without Ketla."""
    bonds = [int(one["case"].rpartition("/")[2]) for one in results]
    sides = (
        ("baseline_ms", "TeNPy alone, on the GPU's host", PEER_COLOUR),
        ("ms", "With Ketla, on an H100", GPU_COLOUR),
    )
    for field, label, colour in sides:
        seconds = [one[field] / 1e3 for one in results]
        panel.loglog(bonds, seconds, "o-", color=colour, label=label)
        for point in zip(bonds, seconds, strict=True):
            text = duration(1e3 * point[1])
            panel.annotate(text, point, xytext=(0, 6), textcoords="offset points", ha="center")
    panel.set_title("TeNPy's DMRG of a Hubbard cylinder")
    panel.set(xlabel="Bond dimension", ylabel="Seconds for a sweep")
    panel.set_xticks(bonds, list(map(str, bonds)))
    panel.set_xticks([], minor=True)
    panel.margins(x=0.08, y=0.15)
    panel.legend(frameon=False)


@dataclass
class Plot:
    name: str
    inches: tuple[float, float]
    draw: Callable[[Any, list[Result]], None]
    cases: list[tuple[str, str]]

    def results(self) -> list[Result]:
        return [one for case in self.cases if (one := result_of(*case)) and one["baseline_ms"]]

    def description(self) -> str:
        """Lists what is drawn. The file holds this, so that it can be checked without drawing."""
        return "; ".join(
            f"{name_of(one)} on the {one['place']}: {duration(one['ms'])}, "
            f"against {duration(one['baseline_ms'])}"
            for one in self.results()
        )

    def is_current(self) -> bool:
        found = re.search("<dc:description>(.*)</dc:", (DOCS / self.name).read_text())
        return (found[1] if found else "") == self.description()

    def save(self) -> None:
        from matplotlib import pyplot

        pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ketla", "font.size": 9})
        figure, panel = pyplot.subplots(figsize=self.inches, layout="constrained")
        panel.spines[["top", "right"]].set_visible(False)
        if self.results():
            self.draw(panel, self.results())
        metadata = {"Date": None, "Creator": None, "Description": self.description()}
        figure.savefig(DOCS / self.name, metadata=metadata)


PLOTS = (
    Plot("whole-sweeps.svg", (8.5, 2.4), draw_programs, list(PROGRAMS.values())),
    Plot("tenpy-sweeps.svg", (6.5, 3), draw_growth, [("H100", name) for name in GROWING.split()]),
)


def check() -> None:
    stale = [page.name for page in PAGES if page.read_text() != renewed(page.read_text())]
    stale += [plot.name for plot in PLOTS if not plot.is_current()]
    if stale:
        sys.exit(f"{', '.join(stale)}: out of date; run python3 docs/scripts/figures.py")


def renew() -> None:
    for page in PAGES:
        page.write_text(renewed(page.read_text()))
    for plot in PLOTS:
        plot.save()
    for machine, name in sorted({*tabulated(), *(case for plot in PLOTS for case in plot.cases)}):
        if result_of(machine, name) is None:
            print(f"{name} has not been measured on the {machine}", file=sys.stderr)


if __name__ == "__main__":
    (check if sys.argv[1:] == ["--check"] else renew)()
