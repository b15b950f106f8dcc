"""What the two Python benchmarks share. Importing it limits the peers to one core."""

import json
import os
import resource
import subprocess
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

for _variable in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{_variable}_NUM_THREADS"] = "1"
os.environ.pop("OPENBLAS_CORETYPE", None)
warnings.simplefilter("ignore")

BINARY = os.environ.get("AFFECTID", str(Path(__file__).resolve().parents[1] / "target/release/affectid"))


def run(*arguments: object, binary: str = BINARY) -> str:
    return subprocess.run([binary, *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def result(*arguments: object) -> Any:
    return json.loads(run(*arguments, "--json"))


def processor_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least of several runs, counting this process and its children."""

    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    return _least(work, repeats, used)


def wall_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    return _least(work, repeats, time.perf_counter)


def _least(work: Callable[[], object], repeats: int, clock: Callable[[], float]) -> float:
    def once() -> float:
        before = clock()
        work()
        return clock() - before

    return min(once() for _ in range(repeats))


def write_tables(folder: Path, songs: list[tuple[Any, Any]], models: str) -> Path:
    """A workspace of (inputs, outputs) arrays, with the columns u0, u1, … and y0, y1, …"""
    import numpy as np

    for index, song in enumerate(songs):
        for kind, values in zip("uy", song, strict=True):
            (folder / kind).mkdir(parents=True, exist_ok=True)
            header = ",".join(f"{kind}{column}" for column in range(values.shape[1]))
            np.savetxt(folder / kind / f"{index:05}.csv", values, "%.9g", ",", header=header, comments="")
    (folder / "workspace.toml").write_text(
        f'[songs]\nfeatures = "u/{{song}}.csv"\nratings = "y/{{song}}.csv"\n{models}'
    )
    return folder


def synthetic_songs(count: int, rows: int, inputs: int = 18, outputs: int = 2) -> list[tuple[Any, Any]]:
    """Second-order outputs, driven by autocorrelated inputs and by noise."""
    import numpy as np
    from scipy.signal import lfilter

    random = np.random.default_rng(1)
    mixing = random.standard_normal((inputs, outputs))
    drawn = [lfilter([1], [1, -0.6], random.standard_normal((rows, inputs)), axis=0) for _ in range(count)]
    return [
        (u, lfilter([0, 1], [1, -1.1, 0.28], u @ mixing + random.standard_normal((rows, outputs)), axis=0))
        for u in drawn
    ]
