"""Ranks of one thread each, against one process with as many threads.

A machine's speed drifts. So both stay alive and take short turns, and each pair of turns gives a
ratio.
"""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from comparison import ours, table
from comparison.process import Failure, build_release
from workloads import Problem

# Shared memory only, with a core for each rank.
LAUNCHER = (
    "mpirun --allow-run-as-root --oversubscribe --bind-to core:overload-allowed"
    " --mca btl self,vader --mca oob_tcp_if_include lo --mca plm isolated"
)
SECONDS_A_ROUND = 12
LEAST_PAIRS = 3
# Under `chrt`, Linux stops a program for 50 ms in each second in which it has not rested as long.
REST_SECONDS = 0.06


def report(problems: list[Problem], rounds: int) -> None:
    repeat = build_release("bingata-repeat", features="mpi")
    table.start("threads (Mcups)", "ranks (Mcups)", "ranks ÷ threads", "quartiles", "pairs")
    # One core can be slower than another for minutes, so a workload's rounds lie far apart.
    trials = [[measure(repeat, problem) for problem in problems] for _ in range(rounds)]
    for problem, each in zip(problems, zip(*trials)):
        table.row(problem, *cells([pair for pairs in each for pair in pairs]))


def cells(pairs: list[tuple[float, float]]) -> list[str]:
    low, median, high = statistics.quantiles(ranks / threads for threads, ranks in pairs)
    speeds = (f"{statistics.median(side):.1f}" for side in zip(*pairs))
    return [*speeds, f"{median:.2f}", f"{low:.2f} to {high:.2f}", str(len(pairs))]


def measure(repeat: Path, problem: Problem) -> list[tuple[float, float]]:
    """The Mcups of threads and of ranks, in each pair of turns after a cold one."""
    with started(repeat, problem, 1) as threads, started(repeat, problem, problem.threads) as ranks:
        threads()
        ranks()
        pairs: list[tuple[float, float]] = []
        end = time.monotonic() + SECONDS_A_ROUND
        while len(pairs) < LEAST_PAIRS or time.monotonic() < end:
            pairs.append((threads(), ranks()))
        return pairs


@contextmanager
def started(repeat: Path, problem: Problem, ranks: int) -> Iterator[Callable[[], float]]:
    """A function that has the program run once more, and gives its Mcups."""
    with tempfile.TemporaryDirectory() as scratch:
        each = replace(problem, threads=problem.threads // ranks)
        job, pipe = ours.Job(repeat, each, Path(scratch), ranks=ranks), Path(scratch) / "turns"
        launcher = [*LAUNCHER.split(), "-n", ranks] if ranks > 1 else []
        words = [str(word) for word in (*launcher, repeat, *job.options, "--turns", pipe)]
        environment = os.environ | {"BINGATA_CACHE": str(job.cache)}
        os.mkfifo(pipe)
        # Opened for reading too, it does not wait for a program that has failed to start.
        with (
            subprocess.Popen(words, stdout=subprocess.PIPE, env=environment) as program,
            pipe.open("r+b", buffering=0) as turns,
        ):

            def run() -> float:
                time.sleep(REST_SECONDS)
                turns.write(bytes(ranks))
                if program.stdout and (answer := program.stdout.readline()):
                    return float(answer)
                raise Failure(f"`{' '.join(words)}` ended with status {program.wait()}")

            yield run
