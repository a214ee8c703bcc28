"""Makes the tables of docs/performance.md, and the plots, from docs/results.

A table follows a comment such as <!-- table: cpu ^spgemm/ -->, which names a file of results and
a pattern of cases. table+scratch, or another key of EXTRAS, adds columns. With --check, it fails if
a table is out of date, and needs no Matplotlib.
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median
from typing import Any, TypeAlias

DOCS = Path(__file__).parents[1]
PAGE = DOCS / "performance.md"
BLOCK = re.compile(r"(?m)^(<!-- (table\+?\w*|sweep|memory): (\S+) ?(.*?) -->\n)(?:\|.*\n)*")
MACHINES = {"h100": ("H100", "#2a7f3f"), "cpu": ("Two CPU cores", "#3567b0")}
PLOTTED = {
    "h100": r"^(svd-half/graded/(1024|2048|4096)|svd-half/theta/512|qr/gaussian/(2048|16384)x1024"
    r"|eigh/gaussian/2048)$",
    "cpu": r"^(svd-half/graded/2048|qr/gaussian/16384x256|eigh/gaussian/1024|tridiag/uniform/8192"
    r"|spgemm/heisenberg/18|ragged-svd/many96|dmrg/u1/256)$",
}
Result: TypeAlias = dict[str, Any]


def speed_up(result: Result) -> float:
    return float((result["baseline_ms"] or 0) / result["ms"])


def read(name: str) -> list[Result]:
    return [json.loads(line) for line in (DOCS / f"results/{name}.jsonl").read_text().splitlines()]


def load(name: str, pattern: str = "") -> list[Result]:
    """Of a case that was run several times, the run with the median speed-up."""
    runs = defaultdict(list)
    for result in read(name):
        if re.search(pattern, result["case"]):
            runs[result["case"], result["dtype"]].append(result)
    if not runs:
        sys.exit(f"no case in {name}.jsonl matches {pattern}")
    return [sorted(same, key=speed_up)[(len(same) - 1) // 2] for same in runs.values()]


def rounded(ms: float) -> str:
    return f"{ms:,.0f}" if ms >= 1000 else f"{ms:.3g}"


def markdown(rows: Iterable[Iterable[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def error_text(error: float) -> str:
    return "< 0.01" if error < 0.005 else f"{error:.2f}" if error < 1000 else f"{error:.1e}"


def other_svd(one: Result) -> list[str]:
    name = f"`{one['alternative']}`"
    if one["alternative_ms"] is None:
        return [name, "Fails", ""]
    return [name, rounded(one["alternative_ms"]), error_text(one["alternative_accuracy"])]


def scratch(one: Result) -> list[str]:
    sizes = (one.get(key) for key in ("scratch_bytes", "baseline_scratch_bytes"))
    return [rounded(size / 1e6) if size else "" for size in sizes]


def on_the_host(one: Result) -> list[str]:
    runs = load("h100-host", f"^{one['case']}$")
    return [rounded(run["ms"]) for run in runs if run["dtype"] == one["dtype"]]


EXTRAS: dict[str, tuple[list[str], Callable[[Result], list[str]]]] = {
    "": ([], lambda _: []),
    "other": (["Other SVD", "ms", "Error"], other_svd),
    "scratch": (["Scratch, MB", "Baseline's"], scratch),
    "host": (["16 CPU cores, ms"], on_the_host),
    "products": (["Products"], lambda one: [f"{one['products']:,}"]),
}


def table(results: list[Result], extra: str) -> str:
    headings, cells_of = EXTRAS[extra]
    rows = [
        ["Case", "Type", "Ketla, ms", "Baseline", "ms", "Speed-up", "Error", *headings],
        ["---", "---", "--:", "---", "--:", "--:", "--:", *["--:"] * len(headings)],
    ]
    for one in results:
        versus = ["None", "", ""]
        if one["baseline_ms"]:
            versus = [f"`{one['baseline']}`", rounded(one["baseline_ms"]), f"{speed_up(one):.2f}"]
        own = [f"`{one['case']}`", one["dtype"], rounded(one["ms"])]
        rows.append([*own, *versus, error_text(one["accuracy"]), *cells_of(one)])
    return markdown(rows)


def sweep_table(results: list[Result]) -> str:
    """Leaves out the points where auto is the vendor's routine."""
    kinds = defaultdict(list)
    for one in results:
        if one["algorithm"] != "vendor" or one["fell_back"]:
            kinds[one["case"].rpartition("/")[0]].append(one)
    rows = [
        ["Kind", "Points", "Under 0.9", "Median", "Best", "Worst", "At"],
        ["---", "--:", "--:", "--:", "--:", "--:", "---"],
    ]
    for kind, points in sorted(kinds.items()):
        ratios = [speed_up(one) for one in points]
        worst = min(points, key=speed_up)
        counts = [str(len(points)), str(sum(ratio < 0.9 for ratio in ratios))]
        extremes = [f"{pick:.2f}" for pick in (median(ratios), max(ratios), min(ratios))]
        place = f"{worst['case'].rpartition('/')[2]}, {worst['dtype']}"
        rows.append([f"`{kind}`", *counts, *extremes, place])
    return markdown(rows)


def memory_table(results: list[Result]) -> str:
    commands: defaultdict[str, dict[int, Result]] = defaultdict(dict)
    for one in results:
        commands[one["command"]][one["ranks"]] = one
    rows = [
        ["Command", "1 rank", "2 ranks", "4 ranks", "Seconds on 2 ranks"],
        ["---", "--:", "--:", "--:", "--:"],
    ]
    for command, runs in commands.items():
        peaks = [f"{runs[ranks]['mib']:.0f}" for ranks in (1, 2, 4)]
        rows.append([f"`{command}`", *peaks, f"{runs[2]['seconds']:.1f}"])
    return markdown(rows)


def made(kind: str, name: str, pattern: str) -> str:
    if kind == "memory":
        return memory_table(read(name))
    if kind == "sweep":
        return sweep_table(load(name, pattern))
    return table(load(name, pattern), kind.partition("+")[2])


def renewed(page: str) -> str:
    return BLOCK.sub(lambda block: block[1] + made(block[2], block[3], block[4]), page)


def plot() -> None:
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ketla", "font.size": 9})
    figure, panels = pyplot.subplots(1, 2, figsize=(10, 2.7), layout="constrained")
    for panel, (name, (title, colour)) in zip(panels, MACHINES.items(), strict=True):
        results = [one for one in load(name, PLOTTED[name]) if one["dtype"] == "f64"][::-1]
        labels = [f"{one['case']}\nagainst {one['baseline']}" for one in results]
        bars = panel.barh(labels, [speed_up(one) for one in results], color=colour)
        panel.bar_label(bars, fmt="%.1fx", padding=3)
        panel.axvline(1, color="black", linewidth=0.8)
        panel.set_title(f"{title}: speed-up in f64")
        panel.tick_params(axis="y", labelsize=7.5, length=0)
        panel.margins(x=0.1)
        panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "speed-ups.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        PAGE.write_text(renewed(PAGE.read_text()))
        plot()
    elif PAGE.read_text() != renewed(PAGE.read_text()):
        sys.exit("docs/performance.md is out of date: run python3 docs/scripts/figures.py")
