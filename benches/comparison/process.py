"""Running another program, and what a timed run yields."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

BENCHES = Path(__file__).resolve().parent.parent


class Failure(Exception):
    """A program did not finish its work."""


@dataclass(frozen=True)
class Timing:
    mcups: float
    compile_s: float
    peak_mib: float


@dataclass(frozen=True)
class Finished:
    output: str
    peak_mib: float


def execute(command: Sequence[object], **environment: str) -> Finished:
    """Runs a command, whose messages are shown only if it fails."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        try:
            child = subprocess.Popen(
                words, stdout=output, stderr=messages, env=os.environ | environment
            )
        except OSError as cause:
            raise Failure(f"cannot start {words[0]}: {cause.strerror}") from cause
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        if child.returncode != 0:
            ending = messages.read()[-2000:]
            raise Failure(f"`{' '.join(words)}` ended with status {child.returncode}\n{ending}")
        unit = 1 if sys.platform == "darwin" else 1024
        return Finished(output.read(), usage.ru_maxrss * unit / 2**20)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def build_release(name: str, *rustc_flags: str, features: str = "") -> Path:
    """Builds the command that a package of the same name holds."""
    command = ["cargo", "rustc", "--release", "--package", name, "--bin", name]
    command += ["--features", features]
    command += ["--message-format", "json-render-diagnostics", "--", *rustc_flags]
    build = subprocess.run(command, cwd=BENCHES.parent, stdout=subprocess.PIPE, check=False)
    if build.returncode != 0:
        raise Failure(f"{name} did not build")
    artifacts = (json.loads(line).get("executable") for line in build.stdout.splitlines())
    return Path(next(filter(None, artifacts)))
