"""The built-in models. Each physical constant is a number or a function of parameters."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, TypeAlias

from . import _native
from .arrays import whole
from .equations import Model, Timing, Unknowns
from .errors import InputError
from .field import Field, Operand, term_of
from .grid import Rule, Value
from .laws import Law, State, listed
from .operators import axes
from .scope import Formula, Scope

Limiter: TypeAlias = Callable[[Field, Field], Operand]
"""The slope that a cell gets from its lower and upper differences."""
Flux: TypeAlias = Callable[[Law, str, State, State], Mapping[str, Any]]
"""The flux of the conserved fields along an axis, between two primitive states."""


@dataclass(frozen=True, kw_only=True)
class _FiniteVolume(Model):
    reconstruction: str | Limiter = "van-leer"
    """`"constant"`, `"minmod"`, `"van-leer"`, `"mc"`, `"weno5"`, or `limiter(a, b)`."""
    riemann: str | Flux = "hll"
    """A solver's name, or `flux(law, axis, left, right)`."""

    @abstractmethod
    def _law(self, scope: Scope) -> Law: ...

    def _wrap(self, law: _native.Law) -> Law:
        return Law(law)

    def _unknowns(self, scope: Scope, given: list[str]) -> Unknowns:
        names = self._law(scope)._primitive
        vectors = {f"{name}_{axis}": axis for name in ("velocity", "magnetic") for axis in "xyz"}
        return Unknowns(names, {*vectors, "cleaning"}, vectors, {"cleaning"})

    def _pose(self, scope: Scope, initial: dict[str, Field], timing: Timing) -> dict[str, Field]:
        law, limiter, flux = self._law(scope), self.reconstruction, self.riemann

        def boundary(w: list[_native.Term], t: _native.Term) -> list[_native.Term]:
            now = scope.at(law._w(w), Field(t))
            return [now.read(name)._term for name in initial]

        def slope(a: _native.Term, b: _native.Term) -> _native.Term:
            return term_of(_function(limiter)(Field(a), Field(b)), "the limiter's slope")

        def riemann(now: _native.Law, axis: str, *sides: list[_native.Term]) -> list[_native.Term]:
            return listed(
                _function(flux)(self._wrap(now), axis, *map(law._w, sides)), law._conserved
            )

        scheme = SimpleNamespace(
            boundary=boundary,
            reconstruction=limiter if isinstance(limiter, str) else slope,
            riemann=flux if isinstance(flux, str) else riemann,
            integrator=timing.integrator or "predictor-corrector",
            cfl=_optional(scope, timing.cfl, "`cfl`"),
        )
        u = law._u(law._law.solve(listed(initial, law._primitive), scheme))
        w = law.primitive(u)
        for name, field in w.items():
            _native.view(name, lambda field=field: field._term)  # type: ignore[misc]
        return {**u, **w}


@dataclass(frozen=True, kw_only=True)
class Euler(_FiniteVolume):
    """An ideal gas, with the fields `density`, `velocity_x` (`_y`, `_z`) and `pressure`.

    The Riemann solvers are `"rusanov"`, `"hll"` and `"hllc"`.
    """

    gamma: Formula = 1.4
    """The ratio of specific heats."""
    riemann: str | Flux = "hllc"
    tracers: Sequence[str] = ()
    """The names of more fields, which the flow carries."""
    acceleration: Mapping[str, Formula] | None = None
    """A force per unit mass along some axes, such as `{"y": -1}`. It may read the fields."""
    viscosity: Formula | None = None
    """The dynamic viscosity."""
    conductivity: Formula | None = None
    """The thermal conductivity, for the temperature `pressure / density`."""

    def _wrap(self, law: _native.Law) -> Law:
        return Law(law, self.tracers)

    def _law(self, scope: Scope) -> Law:
        pulls = self.acceleration or {}
        for axis in pulls.keys() - set(axes()):
            raise InputError(f"`acceleration` names {axis!r}, but the grid has no such axis")
        if isinstance(self.tracers, str):
            raise TypeError(f"`tracers` is a list of names, such as [{self.tracers!r}]")

        def acceleration(w: list[_native.Term], t: _native.Term) -> list[_native.Term]:
            now = scope.at(law._w(w), Field(t))
            return [now.term(pulls.get(axis, 0), "`acceleration`") for axis in axes()]

        law = self._wrap(
            _native.euler(
                scope.term(self.gamma, "`gamma`"),
                len(self.tracers),
                acceleration if pulls else None,
                _optional(scope, self.viscosity, "`viscosity`"),
                _optional(scope, self.conductivity, "`conductivity`"),
            )
        )
        return law


@dataclass(frozen=True, kw_only=True)
class Mhd(_FiniteVolume):
    """A perfectly conducting gas: `density`, `velocity_x` to `_z`, `pressure`, `magnetic_x` to `_z`.

    The Riemann solvers are `"rusanov"`, `"hll"` and `"hlld"`.
    """

    gamma: Formula = 5 / 3
    """The ratio of specific heats."""
    riemann: str | Flux = "hlld"

    def _law(self, scope: Scope) -> Law:
        return Law(_native.mhd(scope.term(self.gamma, "`gamma`")))


@dataclass(frozen=True, kw_only=True)
class ShallowWater(_FiniteVolume):
    """A thin layer of water, with the fields `depth` and `velocity_x` (`_y`).

    The Riemann solvers are `"rusanov"` and `"hll"`.
    """

    gravity: Formula = 9.81
    """The acceleration of gravity."""
    bed: Formula | None = None
    """The height of the bed, if it is not flat."""
    dry: Formula = 1e-6
    """The depth below which the velocity fades to 0."""

    def _law(self, scope: Scope) -> Law:
        bed = _optional(scope, self.bed, "`bed`")
        if bed is not None and "depth" in scope.variables:
            # The bed is reflected where the depth is, so that a level surface stays level outside.
            for axis, rules in scope.variables["depth"].rules.items():
                ends = [("mirror" if it in ("mirror", "wall") else "outflow", None) for it in rules]
                bed = _native.extend(bed, axis, ends, None)
        gravity = scope.term(self.gravity, "`gravity`")
        return Law(_native.shallow_water(gravity, bed, scope.term(self.dry, "`dry`")))


@dataclass(frozen=True, kw_only=True)
class Acoustic(Model):
    """Sound, `p_tt = speed² (∇²p + source)`, with the field `pressure`, which starts at rest.

    A face with the rule `"outflow"` absorbs, `"wall"` is rigid, and `Value(0)` is a free surface.
    """

    speed: Formula
    """The speed of sound."""
    source: Formula | None = None
    """Such as `lambda t: wavelet(t) * point(0.5, 0.1)`."""
    order: int = 8
    """The order of the differences."""
    layer: int = 20
    """How many cells, inside the box, absorb at each absorbing face."""

    def _unknowns(self, scope: Scope, given: list[str]) -> Unknowns:
        return Unknowns(["pressure"], {"pressure"})

    def _pose(self, scope: Scope, initial: dict[str, Field], timing: Timing) -> dict[str, Field]:
        if timing.integrator is not None:
            raise InputError("the acoustic model takes leapfrog steps, and no `integrator`")

        def source(pressure: _native.Term) -> _native.Term:
            # Adding -0 costs nothing.
            formula = -0.0 if self.source is None else self.source
            return scope.at({"pressure": Field(pressure)}).term(formula, "`source`")

        rules = scope.variables["pressure"].rules
        for axis, is_periodic in zip(axes(), _native.shape()[1][::-1]):
            if not is_periodic and axis not in rules:
                raise InputError(f"the acoustic model needs a boundary rule along {axis}")
        medium = SimpleNamespace(
            speed=scope.term(self.speed, "`speed`"),
            order=self.order,
            layer=whole(self.layer, "`layer`", 1, 2**16 - 1),
            faces=[[_face(rule) for rule in rules.get(a, ("wall", "wall"))] for a in axes()],
            cfl=_optional(scope, timing.cfl, "`cfl`"),
        )
        return {"pressure": Field(_native.acoustic(medium, initial["pressure"]._term, source))}


def _face(rule: Rule) -> str:
    if isinstance(rule, str):
        return "absorbing" if rule == "outflow" else "rigid"
    if isinstance(rule, Value) and isinstance(rule.formula, int | float) and rule.formula == 0:
        return "free"
    raise InputError('sound has the boundaries "outflow", "wall" and Value(0), and no other')


def _function(part: object) -> Callable[..., Any]:
    if not callable(part):
        raise TypeError(f"a part of a scheme is a name or a function, not {part!r}")
    return part


def _optional(scope: Scope, formula: Formula | None, key: str) -> _native.Term | None:
    return None if formula is None else scope.term(formula, key)
