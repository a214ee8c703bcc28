"""Results in f64, as the lines of JSON that ketla-bench writes."""

import json
from pathlib import Path
from typing import Any, TypeAlias

import ketla

BOUND_FACTOR = 30

Line: TypeAlias = dict[str, Any]


def line_of(case: str, ms: float, baseline: str, baseline_ms: float, accuracy: float) -> Line:
    """For the backend in use."""
    backend = ketla.info()
    return {
        "backend": backend.name,
        "case": case,
        "dtype": "f64",
        "ms": ms,
        "baseline_ms": baseline_ms,
        "accuracy": accuracy,
        "baseline": baseline,
        "machine": backend.device_name,
    }


def write(lines: list[Line], path: Path) -> None:
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def are_accurate(lines: list[Line]) -> bool:
    return all(line["accuracy"] <= BOUND_FACTOR for line in lines)
