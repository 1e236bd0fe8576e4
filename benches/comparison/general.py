"""Programs that nobody has tuned for, beside their twins in JAX."""

import json
import math
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from comparison import table
from comparison.ours import best_mcups
from comparison.process import BENCHES, Failure, build_release, execute
from workloads import Fields

FOLDER = BENCHES / "general"

# The cells, x first, and the steps. Small grids are odd, and large ones oblong too.
SMALL, WIDE, TALL = (301, 157), (8191, 131), (45, 20011)
SIZES: dict[str, dict[str, tuple[tuple[int, ...], int]]] = {
    "boltzmann": {"small": (SMALL, 200), "large": (WIDE, 16)},
    "maxwell": {"small": ((53, 47, 41), 100), "large": ((37, 101, 601), 16)},
    "elastic": {"small": (SMALL, 200), "large": (TALL, 32)},
    "cahn_hilliard": {"small": (SMALL, 400), "large": (WIDE, 48)},
    "mhd": {"small": ((151, 83), 10), "large": ((2047, 53), 4)},
    "neurons": {"small": (SMALL, 100), "large": (TALL, 16)},
    "tilted": {"small": ((59, 43, 37), 40), "large": ((1201, 29, 67), 8)},
    "dendrite": {"small": (SMALL, 40), "large": (WIDE, 8)},
    "convection": {"small": ((61, 45, 19), 40), "large": ((331, 293, 11), 8)},
    "vegetation": {"small": (SMALL, 100), "large": (TALL, 16)},
    "flame": {"small": ((10007,), 400), "large": ((2000003,), 16)},
}
# Of the largest value, for each precision.
TOLERANCES = {"run": {"f64": 1e-11, "f32": 2e-4}, "grad": {"f64": 1e-11, "f32": 1e-3}}


@dataclass(frozen=True)
class Trial:
    """One program at one size, with a folder to work in."""

    bingata: Path
    repeat: Path
    case: Path
    cells: tuple[int, ...]
    steps: int
    threads: int
    scratch: Path

    def options(self, verb: str, steps: int) -> list[object]:
        settings = [f"grid.{axis}.cells={n}" for axis, n in zip("xyz", self.cells)]
        options: list[object] = [self.case, "--backend", "cpu", "--threads", self.threads]
        options += [f"--set={setting}" for setting in (*settings, f"time.steps={steps}")]
        fields = tomllib.loads(self.case.read_text())["initial"]
        wrt = ["--wrt", ",".join(f"initial.{name}" for name in fields)]
        return [*options, *wrt] if verb == "grad" else options

    def call(self, verb: str, out: str, steps: int) -> dict[str, float]:
        """Its summary. Each output folder has a kernel cache of its own, which starts empty."""
        command = [self.bingata, verb, *self.options(verb, steps), "--out", self.scratch / out]
        execute([*command, "--quiet"], BINGATA_CACHE=str(self.scratch / f"{out}-cache"))
        return json.loads((self.scratch / out / "summary.json").read_text())

    def ours(self, verb: str) -> tuple[float, float, Fields]:
        """The seconds to run and to compile, and the results."""
        cold = self.call(verb, verb, self.steps)
        arrays = (self.scratch / verb / {"run": "final", "grad": "gradient"}[verb]).glob("*.npy")
        results = {path.stem: np.load(path) for path in arrays}
        if verb == "run":
            history = np.genfromtxt(self.scratch / verb / "history.csv", delimiter=",", names=True)
            results["measure"] = history["measure"][1:]
        options, cache = self.options(verb, self.steps), self.scratch / f"{verb}-cache"
        return self.updates / best_mcups(self.repeat, options, cache), cold["compile_s"], results

    @property
    def updates(self) -> float:
        """In millions of cells."""
        return math.prod(self.cells) * self.steps / 1e6

    def theirs(self, verb: str) -> tuple[float, float, Fields]:
        """The same for JAX, which starts from the fields that bingata does."""
        saved, start = self.scratch / "jax.npz", self.scratch / "start" / "final"
        if not start.exists():
            self.call("run", "start", steps=0)
        command = [BENCHES / "peers" / "run", "jax", self.case, verb, start, saved]
        options = ["--steps", self.steps, "--threads", self.threads]
        finished = execute([*command, *options], PEER_SCRIPT=str(FOLDER / "time_twin.py"))
        record = json.loads(finished.output)
        with np.load(saved) as arrays:
            return record["run_s"], record["compile_s"], dict(arrays)


def report(bingata: Path, names: list[str], sizes: list[str], threads: int) -> bool:
    """Times each program and its gradient, and says whether all of them agree with JAX."""
    table.start("Mcups", "JAX", "÷ JAX", "compile (s)", "JAX's (s)", "difference")
    repeat, all_agree = build_release("bingata-repeat"), True
    for name, size in ((name, size) for name in names for size in sizes):
        with tempfile.TemporaryDirectory() as scratch:
            case = FOLDER / f"{name}.toml"
            trial = Trial(bingata, repeat, case, *SIZES[name][size], threads, Path(scratch))
            for verb in ("run", "grad"):
                try:
                    all_agree &= compare(trial, verb)
                except Failure as failure:
                    print(failure, file=sys.stderr)
                    all_agree = False
    return all_agree


def compare(trial: Trial, verb: str) -> bool:
    run_s, compile_s, found = trial.ours(verb)
    jax_run_s, jax_compile_s, wanted = trial.theirs(verb)
    precision = tomllib.loads(trial.case.read_text()).get("precision", "f64")
    error = difference(found, wanted)
    agrees = error <= TOLERANCES[verb][precision]
    updates = trial.updates
    table.print_cells(
        f"{trial.case.stem} {verb}",
        "×".join(map(str, trial.cells)),
        str(trial.steps),
        *(f"{figure:.1f}" for figure in (updates / run_s, updates / jax_run_s, jax_run_s / run_s)),
        *(f"{figure:.2f}" for figure in (compile_s, jax_compile_s)),
        f"{error:.0e}" + ("" if agrees else " TOO LARGE"),
    )
    return agrees


def difference(found: Fields, wanted: Fields) -> float:
    """The largest, over the largest value of any field. The record has a scale of its own."""
    if found.keys() != wanted.keys():
        raise Failure(f"bingata gives {sorted(found)}, but JAX gives {sorted(wanted)}")
    scale = max(np.abs(array).max() for name, array in wanted.items() if name != "measure")
    scales = {name: np.abs(wanted[name]).max() if name == "measure" else scale for name in wanted}
    return float(np.max([np.abs(found[k] - wanted[k]).max() / scales[k] for k in wanted]))
