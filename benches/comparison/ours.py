"""bingata, through its command line and through benches/repeat."""

import json
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from comparison.process import BENCHES, Timing, execute
from workloads import Fields, Problem, euler_names, initial

REPEATS = 3
GAMMA = 1.4
PRIMITIVES = ("density", "velocity_x", "velocity_y", "pressure")
GRADIENT_OPTIONS = {
    "euler2d-grad": ["--wrt", ",".join(f"initial.{name}" for name in PRIMITIVES)],
    "wave2d-grad": ["--wrt", "c"],
}
# On a GPU the whole tape may stay in memory.
CPU_BUDGETS_MIB = {"wave2d-grad": 512}


class Job:
    """A workload that is ready to run, with a kernel cache that starts empty."""

    def __init__(
        self, bingata: Path, problem: Problem, scratch: Path, backend: str = "cpu", ranks: int = 1
    ) -> None:
        self.problem = problem
        self.out = scratch / "out"
        self.cache = scratch / "cache"
        settings = [f"grid.{axis}.cells={problem.n}" for axis in "xyz"[: problem.dims]]
        settings.append(f"time.steps={problem.steps}")
        if problem.name.startswith("wave"):
            speeds = scratch / "c.npy"
            # A child's peak memory starts from its parent's, so large arrays are made elsewhere.
            with ProcessPoolExecutor(1) as elsewhere:
                elsewhere.submit(save_speeds, problem, speeds).result()
            settings.append(f"parameters.c={{ file = {json.dumps(str(speeds))} }}")
        budget = CPU_BUDGETS_MIB.get(problem.name) if backend == "cpu" else None
        self.options: list[object] = [
            BENCHES / "cases" / f"{problem.name}.toml",
            *GRADIENT_OPTIONS.get(problem.name, []),
            *(["--memory", f"{budget // ranks}MiB"] if budget else []),
            *(word for setting in settings for word in ("--set", setting)),
            *("--backend", backend, "--threads", problem.threads),
        ]
        verb = "grad" if problem.name in GRADIENT_OPTIONS else "run"
        self.command = [bingata, verb, *self.options, "--out", self.out, "--overwrite", "--quiet"]

    def run(self) -> Timing:
        peak_mib = execute(self.command, BINGATA_CACHE=str(self.cache)).peak_mib
        summary = self.summary()
        updates = self.problem.n**self.problem.dims * summary["steps"]
        return Timing(updates / summary["run_s"] / 1e6, summary["compile_s"], peak_mib)

    def time(self) -> Timing:
        """One cold run, which also compiles, and the best of three more, each a new process."""
        cold, *warm = (self.run() for _ in range(1 + REPEATS))
        peak_mib = max(timing.peak_mib for timing in (cold, *warm))
        return Timing(max(timing.mcups for timing in warm), cold.compile_s, peak_mib)

    def explanation(self) -> str:
        """The plan in words. That of an adjoint takes a run."""
        bingata, verb, *arguments = self.command
        words = [verb, "--profile"] if verb == "grad" else ["explain"]
        return execute([bingata, *words, *arguments], BINGATA_CACHE=str(self.cache)).output

    def results(self) -> Fields:
        """What one run gives, under the peers' names and in their variables."""
        self.run()
        if self.problem.name in GRADIENT_OPTIONS:
            loss = {"loss": np.array(self.summary()["objective"])}
            gradients = self.arrays("gradient")
            if self.problem.name == "wave2d-grad":
                return loss | {"grad_c": gradients["c"]}
            return loss | conserved_gradient(gradients, initial(self.problem))
        final = self.arrays("final")
        return conserved(final, self.problem.dims) if "density" in final else final

    def summary(self) -> dict[str, Any]:
        return json.loads((self.out / "summary.json").read_text())

    def arrays(self, subfolder: str) -> Fields:
        return {path.stem: np.load(path) for path in (self.out / subfolder).glob("*.npy")}


def best_mcups(repeat: Path, options: list[object], cache: Path) -> float:
    """The best of three runs after a cold one, in one process."""
    finished = execute([repeat, *options, "--runs", 1 + REPEATS], BINGATA_CACHE=str(cache))
    return max(map(float, finished.output.split()[1:]))


def save_speeds(problem: Problem, path: Path) -> None:
    np.save(path, initial(problem)["c"])


def conserved(primitive: Fields, dims: int) -> Fields:
    rho = primitive["density"]
    velocity = [primitive[f"velocity_{axis}"] for axis in "xyz"[:dims]]
    energy = primitive["pressure"] / (GAMMA - 1) + rho * sum(v * v for v in velocity) / 2
    return dict(zip(euler_names(dims), (rho, *(rho * v for v in velocity), energy)))


def conserved_gradient(gradient: Fields, start: Fields) -> Fields:
    """The chain rule through v = m / rho and p = (gamma - 1) (E - |m|^2 / (2 rho))."""
    by_rho, by_vx, by_vy, by_p = (gradient[f"initial.{name}"] for name in PRIMITIVES)
    rho = start["rho"]
    vx, vy = start["mx"] / rho, start["my"] / rho
    by_energy = (GAMMA - 1) * by_p
    return {
        "grad_rho": by_rho - (vx * by_vx + vy * by_vy) / rho + by_energy * (vx**2 + vy**2) / 2,
        "grad_mx": by_vx / rho - by_energy * vx,
        "grad_my": by_vy / rho - by_energy * vy,
        "grad_E": by_energy,
    }
