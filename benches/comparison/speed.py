"""The table of speeds."""

import statistics
import sys
import tempfile
from pathlib import Path

from comparison import limits, ours, peers, table, turns
from comparison.process import Failure, Timing, build_release
from workloads import Problem

# A peer that is slower than this share of the fastest takes no turns with bingata.
CONTENDING = 0.7
SECONDS_A_ROUND = 4


def report(bingata: Path, problems: list[Problem], rivals: list[str], rounds: int) -> bool:
    """Times each system in turn, and says whether all of them ran."""
    repeat = build_release("bingata-repeat")
    figures = "Mcups", "once", "compile (s)", "peak (MiB)", "of the limit"
    table.start("system", *figures, "bingata ÷ it", "quartiles", "pairs")
    all_ran = True
    machine: limits.Limits = {}
    for problem in problems:
        # A busy machine understates its limits, so the best of all trials so far counts.
        latest = limits.measure(problem.threads)
        machine = {name: max(figure, machine.get(name, 0)) for name, figure in latest.items()}
        able = [peer for peer in rivals if problem.name in peers.WORKLOADS[peer]]
        timings = {peer: time_alone(peer, problem) for peer in able}
        all_ran &= all(timings.values())
        try:
            with tempfile.TemporaryDirectory() as scratch:
                job = ours.Job(bingata, problem, Path(scratch))
                compare(job, repeat, {p: t for p, t in timings.items() if t}, rounds, machine)
        except Failure as failure:
            all_ran = False
            failed("bingata", problem, failure)
    return all_ran


def time_alone(peer: str, problem: Problem) -> Timing | None:
    try:
        return peers.time(peer, problem)
    except Failure as failure:
        failed(peer, problem, failure)
        return None


def failed(system: str, problem: Problem, failure: Failure) -> None:
    print(failure, file=sys.stderr)
    table.row(problem, system, "failed", *[""] * 7)


def compare(
    job: ours.Job, repeat: Path, rivals: dict[str, Timing], rounds: int, machine: limits.Limits
) -> None:
    cold = job.run()
    fastest = max((timing.mcups for timing in rivals.values()), default=0)
    duels = {
        peer: [pair for _ in range(rounds) for pair in duel(peer, job, repeat)]
        for peer, timing in rivals.items()
        if timing.mcups >= CONTENDING * fastest
    }
    speeds = [mcups for pairs in duels.values() for _, mcups in pairs]
    mcups = statistics.median(speeds or [ours.best_mcups(repeat, job.options, job.cache)])
    figures = f"{mcups:.1f}", f"{cold.mcups:.1f}", *costs(cold), share(job, mcups, machine)
    table.row(job.problem, "bingata", *figures, "", "", "")
    for peer, timing in rivals.items():
        pairs = duels.get(peer)
        theirs = turns.medians(pairs)[0] if pairs else timing.mcups
        ratios = turns.ratios(pairs) if pairs else [f"{mcups / theirs:.2f}", "", ""]
        table.row(job.problem, peer, f"{theirs:.1f}", "", *costs(timing), "", *ratios)


def duel(peer: str, job: ours.Job, repeat: Path) -> turns.Pairs:
    with (
        turns.started(peers.command(peer, job.problem)) as theirs,
        turns.started([repeat, *job.options], BINGATA_CACHE=str(job.cache)) as bingata,
    ):
        return turns.alternate(theirs, bingata, SECONDS_A_ROUND)


def costs(timing: Timing) -> tuple[str, str]:
    return f"{timing.compile_s:.2f}", f"{timing.peak_mib:.0f}"


def share(job: ours.Job, mcups: float, machine: limits.Limits) -> str:
    """A plan that cannot be read costs a row only this cell."""
    try:
        work = limits.work(job.explanation(), gradient=job.problem.name in peers.GRADIENTS)
    except Failure as failure:
        print(failure, file=sys.stderr)
        return "unknown"
    limit, most = limits.binding(machine, job.problem, work)
    return f"{mcups / most:.0%} {limit}"
