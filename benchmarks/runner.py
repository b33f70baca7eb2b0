"""Running sections of the benchmark, and keeping their figures."""

import json
import os
import platform
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from ..errors import PitchpulseError
from ..files import whole_file
from .harness import Bench, Figure, Section

MODULES = ("backlog", "live", "footprint", "offline", "providers", "analysis", "feed", "soak")


def sections() -> dict[str, Section]:
    modules = (import_module(f".{name}", __package__) for name in MODULES)
    return {name: section for module in modules for name, section in module.SECTIONS.items()}


def run(names: Sequence[str], quick: bool, results: Path, show: Callable[[str, Figure], None]) -> None:
    """Write `NAME.json` in `results` as each section ends, so that sections can be run on different days."""
    known = sections()
    if unknown := [name for name in names if name not in known]:
        raise PitchpulseError(f"no section is called {unknown[0]!r}. There are: {', '.join(known)}")
    results.mkdir(parents=True, exist_ok=True)
    for name in names or known:
        report = {"section": name, "quick": quick, **surroundings(), "figures": []}
        with TemporaryDirectory(prefix="pitchpulse-benchmark-") as scratch, ExitStack() as cleanup:
            for figure in known[name](Bench(quick, Path(scratch), results, cleanup)):
                report["figures"].append(figure._asdict() | {"met": figure.met})
                show(name, figure)
        with whole_file(results / f"{name}.json") as file:
            file.write_text(json.dumps(report, indent=1, default=lambda number: number.item()) + "\n")


def surroundings() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return {
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "pitchpulse": version("pitchpulse"),
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": models[0] if models else platform.processor(),
        "cores": len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 1e9, 1),
        "busy_percent_before": psutil.cpu_percent(0.3),
    }
