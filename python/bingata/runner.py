"""The part of a `Simulation` that steps, and that reads and changes its values."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from .arrays import Array, cells, whole
from .errors import InputError
from .frames import Frame, dataset
from .grid import Axis, Grid
from .inputs import Input, gather, inputs
from .progress import Report, reporter

if TYPE_CHECKING:
    import xarray


class Runner:
    """A compiled problem and its state."""

    grid: Grid
    """The grid that it is set on."""
    progress: bool | Report | None
    """Whether long calls draw a bar, or a function of `(fraction, step, t)` that they call about
    20 times a second. `None` draws one in a terminal or a notebook."""

    def _compile(
        self, problem: _native.Problem, shown: list[str], backend: str, threads: int | None
    ) -> None:
        threads = None if threads is None else whole(threads, "`threads`", 1, 4096)
        self._native = _native.Simulation(problem, backend, threads)
        self._problem, self._shown, self._backend, self._threads = problem, shown, backend, threads
        spans, is_single = problem.grid
        axes = [
            Axis(n, start, stop, "periodic" if wraps else None) for n, start, stop, wraps in spans
        ]
        self.grid = Grid(**dict(zip("xyz", axes)), dtype="f4" if is_single else "f8")  # type: ignore[arg-type]
        is_field, self._fields = self._native.names()
        self._inputs = inputs(dict(is_field), self.grid.shape)
        self._given: set[str] = set()
        self._is_edited = False
        self.progress = None

    @property
    def steps(self) -> int:
        """The steps completed."""
        return self._native.clock()[0]

    @property
    def time(self) -> float:
        """The simulated time."""
        return self._native.clock()[1]

    @property
    def dt(self) -> float:
        """The length of the last step, or 0 before the first."""
        return self._native.clock()[2]

    @property
    def done(self) -> bool:
        """Whether the run has reached its last step or its end."""
        return self._native.clock()[3]

    @property
    def inputs(self) -> list[str]:
        """The names of the parameters, and `initial.NAME` for each field's starting value."""
        return list(self._inputs)

    @property
    def fields(self) -> list[str]:
        """The names of the fields that can be read."""
        return list(self._fields)

    def __getitem__(self, name: str) -> Any:
        """A field or an input: a float, or a new array that is the caller's own."""
        if name in self._fields:
            return self._native.fields([name])[0]
        given = self._input(name, self._fields)
        return given.join([self._native.get(member) for member in given.members])

    def __setitem__(self, name: str, value: Any) -> None:
        """Changes an input or a field of the state, to a copy of `value`. Nothing is compiled.

        Before the first step, an input also shapes the starting state. Later the run goes on from
        where it is, unless it is `reset`.
        """
        if name in self._fields:
            self._native.set_field(name, cells(value, self.grid.shape, f"`{name}`"))
            self._is_edited = True
            return
        for member, part in self._input(name, self._fields).split(value):
            self._native.set(member, part)
        self._given.add(name)

    def __iter__(self) -> Iterator[str]:
        """The names of the fields and the inputs."""
        return iter([*self._fields, *self._inputs])

    def _input(self, name: str, others: Sequence[str] = ()) -> Input:
        if name not in self._inputs:
            raise KeyError(f"{name!r} is not one of {', '.join([*others, *self._inputs])}")
        return self._inputs[name]

    def step(self) -> None:
        """Takes one step. It is an error if the run is `done`."""
        self._native.step()

    def run(self, *, steps: int | None = None, until: float | None = None) -> None:
        """Steps until the run is `done`, or pauses after `steps` more or at the time `until`.

        A pause never changes the steps: it comes with the first that reaches `until`. After
        Ctrl-C or a `RunError`, the simulation holds the last good state.
        """
        steps = None if steps is None else whole(steps, "`steps`")
        if until is not None and math.isnan(until):
            raise InputError("`until` must be a time, not NaN")
        first, start = self.steps, self.time
        with reporter(self.progress) as report:

            def of_this_call(fraction: float, step: int, t: float) -> None:
                shares = [fraction, (step - first) / (steps or math.inf)]
                shares += [] if until is None else [(t - start) / (until - start or 1)]
                report and report(min(1, max(shares)), step, t)

            self._native.advance(steps, until, report and of_this_call)

    def frames(
        self,
        *,
        every: float | None = None,
        steps: int | None = None,
        fields: str | Sequence[str] | None = None,
    ) -> Iterator[Frame]:
        """Runs on, yielding the present state, a frame at each interval, and the last state.

        The interval is `every` in simulated time, or so many `steps`; by default that of a case's
        `[output]`. Frames never change the steps taken.
        """
        if every is not None and (steps is not None or not 0 < every < math.inf):
            raise InputError("frames come at a positive `every`, or after some `steps`")
        if steps is not None:
            steps = whole(steps, "`steps`", 1)
        elif every is None and self._problem.output:
            every = self._problem.output[0]
        return self._frames(every, steps, self._shown if fields is None else names(fields))

    def _frames(self, every: float | None, steps: int | None, fields: list[str]) -> Iterator[Frame]:
        yield self._frame(fields)
        with reporter(self.progress) as report:
            while not self.done:
                if every is None:
                    self._native.advance(steps, None, report)
                else:
                    self._native.advance_to_frame(every, report)
                if report:
                    report(self._native.fraction(), self.steps, self.time)
                yield self._frame(fields)

    def _frame(self, fields: list[str]) -> Frame:
        return Frame(zip(fields, self._native.fields(fields)), self.steps, self.time)

    def reset(self) -> None:
        """Goes back to before the first step, keeping the inputs."""
        self._native.reset()
        self._is_edited = False

    def stop_at(self, *, steps: int | None = None, end: float | None = None) -> None:
        """Changes when the run is `done`: after `steps` in all or at `end`, whichever is first."""
        self._native.set_stop(None if steps is None else whole(steps, "`steps`"), end)

    @property
    def history(self) -> dict[str, Array]:
        """`step`, `t` and each record, with a row for the start and for each step.

        It is empty if there are no records, and starts afresh after `restore`.
        """
        records, numbers = self._native.history()
        table, first = numbers.reshape(-1, 2 + len(records)), 2
        history = {"step": table[:, 0].astype(int), "t": table[:, 1]}
        for name, shape in gather(records).items():
            history[name] = table[:, first : first + math.prod(shape)].reshape(-1, *shape)
            first += math.prod(shape)
        return history

    def objective(self) -> float:
        """The objective, if the run were to end here."""
        return self._native.objective()

    def to_xarray(self, frames: Iterable[Frame] | None = None) -> xarray.Dataset:
        """The present fields, or `frames` along `time`, with the records along `step`.

        `simulation.to_xarray(simulation.frames(every=0.1))` runs, and collects the results.
        """
        collected = self._frame(self._shown) if frames is None else list(frames)
        return dataset(self.grid, collected, self.history)

    def explain(self) -> str:
        """What was shared, floated out, stored and recomputed; operations, bytes and memory."""
        return self._native.explain()

    def source(self) -> str:
        """The code that was generated for the steps."""
        return self._native.source()

    @property
    def compile_time(self) -> float:
        """The seconds spent compiling so far."""
        return self._native.compile_time()


def names(given: str | Iterable[str]) -> list[str]:
    """One name or several, as a list."""
    return [given] if isinstance(given, str) else list(given)
