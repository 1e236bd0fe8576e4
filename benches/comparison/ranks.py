"""Ranks of one thread each, against one process with as many threads."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from comparison import ours, table, turns
from comparison.process import build_release
from workloads import Problem

# Shared memory only, with a core for each rank.
LAUNCHER = (
    "mpirun --allow-run-as-root --oversubscribe --bind-to core:overload-allowed"
    " --mca btl self,vader --mca oob_tcp_if_include lo --mca plm isolated"
)
SECONDS_A_ROUND = 12


def report(problems: list[Problem], rounds: int) -> None:
    repeat = build_release("bingata-repeat", features="mpi")
    table.start("threads (Mcups)", "ranks (Mcups)", "ranks ÷ threads", "quartiles", "pairs")
    # One core can be slower than another for minutes, so a workload's rounds lie far apart.
    trials = [[measure(repeat, problem) for problem in problems] for _ in range(rounds)]
    for problem, each in zip(problems, zip(*trials)):
        pairs = [pair for pairs in each for pair in pairs]
        speeds = (f"{mcups:.1f}" for mcups in turns.medians(pairs))
        table.row(problem, *speeds, *turns.ratios(pairs))


def measure(repeat: Path, problem: Problem) -> turns.Pairs:
    with started(repeat, problem, 1) as threads, started(repeat, problem, problem.threads) as ranks:
        return turns.alternate(threads, ranks, SECONDS_A_ROUND)


@contextmanager
def started(repeat: Path, problem: Problem, ranks: int) -> Iterator[turns.Turn]:
    with tempfile.TemporaryDirectory() as scratch:
        each = replace(problem, threads=problem.threads // ranks)
        job = ours.Job(repeat, each, Path(scratch), ranks=ranks)
        launcher = [*LAUNCHER.split(), "-n", ranks] if ranks > 1 else []
        command = [*launcher, repeat, *job.options]
        with turns.started(command, ranks, BINGATA_CACHE=str(job.cache)) as turn:
            yield turn
