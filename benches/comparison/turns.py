"""Two programs that stay alive and take short turns.

A machine's speed drifts within seconds, so only a ratio of neighbouring turns means much.
"""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from comparison.process import Failure

LEAST_PAIRS = 3
# A short run is repeated for this long, since the first after a rest finds the cores asleep.
SECONDS_A_TURN = 0.05
# Under `chrt`, Linux stops a program for 50 ms in each second in which it has not rested as long.
REST_SECONDS = 0.06

# Has a program take its turn, and gives its Mcups.
Turn = Callable[[], float]
Pairs = list[tuple[float, float]]


def alternate(first: Turn, second: Turn, seconds: float) -> Pairs:
    """The Mcups of each in each pair of turns, after a cold one."""
    first()
    second()
    pairs: Pairs = []
    end = time.monotonic() + seconds
    while len(pairs) < LEAST_PAIRS or time.monotonic() < end:
        pairs.append((first(), second()))
    return pairs


def medians(pairs: Pairs) -> list[float]:
    return [statistics.median(side) for side in zip(*pairs)]


def ratios(pairs: Pairs) -> list[str]:
    """The second's speed over the first's: its median, its quartiles, and how many pairs."""
    low, median, high = statistics.quantiles(second / first for first, second in pairs)
    return [f"{median:.2f}", f"{low:.2f} to {high:.2f}", str(len(pairs))]


@contextmanager
def started(command: Sequence[object], ranks: int = 1, **environment: str) -> Iterator[Turn]:
    """Starts a program that takes `--turns`: a pipe, with a byte for each rank before each run."""
    with tempfile.TemporaryDirectory() as scratch:
        pipe, log = Path(scratch) / "turns", Path(scratch) / "log"
        words = [str(word) for word in (*command, "--turns", pipe)]
        os.mkfifo(pipe)
        # Opened for reading too, it does not wait for a program that has failed to start.
        with (
            log.open("w") as messages,
            subprocess.Popen(
                words, stdout=subprocess.PIPE, stderr=messages, env=os.environ | environment
            ) as program,
            pipe.open("r+b", buffering=0) as turns,
        ):

            def run() -> float:
                turns.write(bytes(ranks))
                if program.stdout and (answer := program.stdout.readline()):
                    return float(answer)
                ending = f"ended with status {program.wait()}\n{log.read_text()[-2000:]}"
                raise Failure(f"`{' '.join(words)}` {ending}")

            def turn() -> float:
                time.sleep(REST_SECONDS)
                end, speeds = time.monotonic() + SECONDS_A_TURN, [run()]
                while time.monotonic() < end:
                    speeds.append(run())
                return statistics.median(speeds)

            yield turn
