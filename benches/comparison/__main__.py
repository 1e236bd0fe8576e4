"""The command line of benches/compare."""

import argparse
import sys
from pathlib import Path

from comparison import agreement, compiling, general, limits, peers, ranks, speed
from comparison.process import Failure, build_release, cores
from workloads import SIZES, Problem

# Odd, so that neither vectors nor tiles fit evenly.
ODD_SIZES = {2: [(17, 7), (131, 21)], 3: [(17, 5), (37, 9)]}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="benches/compare", description="Time bingata and its peers on the workloads."
    )
    add = parser.add_argument
    add("--check", action="store_true", help="compare results with the oracles, in place of timing")
    add("--limits", action="store_true", help="measure the machine's limits, in place of timing")
    add("--ranks", action="store_true", help="time MPI ranks against threads, in place of peers")
    add("--general", nargs="*", choices=general.SIZES, help="time untuned programs beside JAX")
    add("--compiling", action="store_true", help="time the compiling of large programs")
    add("--workload", nargs="+", choices=SIZES, default=list(SIZES), metavar="NAME")
    add("--size", nargs="+", choices=("small", "large"), help="default: both; small with --check")
    add("--peer", nargs="*", choices=peers.WORKLOADS, default=peers.RIVALS, help="none: only us")
    add("--rounds", type=int, default=3, help="how often each pair of programs is started")
    add("--threads", type=int, default=cores(), help="default: every core available")
    add("--bingata", type=Path, metavar="PATH", help="a built command; default: build a release")
    return parser.parse_args()


def problems(args: argparse.Namespace) -> list[Problem]:
    sizes = args.size or (["small"] if args.check else ["small", "large"])
    chosen = []
    for name in args.workload:
        named = [Problem(name, *SIZES[name][size], args.threads) for size in sizes]
        odd = ODD_SIZES[named[0].dims] if args.check else []
        chosen += named + [Problem(name, n, steps, args.threads) for n, steps in odd]
    return chosen


def main() -> bool:
    args = arguments()
    if args.limits:
        limits.report(args.threads)
        return True
    if args.ranks:
        ranks.report(problems(args), args.rounds)
        return True
    bingata = args.bingata.resolve() if args.bingata else build_release("bingata")
    if args.compiling:
        compiling.report(bingata)
        return True
    if args.general is not None:
        names, sizes = args.general or list(general.SIZES), args.size or ["small", "large"]
        return general.report(bingata, names, sizes, args.threads)
    if args.check:
        return agreement.report(bingata, problems(args))
    return speed.report(bingata, problems(args), args.peer, args.rounds)


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except Failure as failure:
        sys.exit(f"error: {failure}")
