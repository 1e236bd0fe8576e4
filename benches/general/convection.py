"""The twin of convection.toml."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from general.stencil import State, Twin, at

SPEEDS = {"x": "u", "y": "v", "z": "w"}
# The axes across whose walls each field changes sign.
ODD = {"u": "z", "v": "yz", "w": "z", "p": "", "T": "z"}


def extend(state: State) -> State:
    def ghosts(name: str, f: Array) -> Array:
        f = jnp.pad(
            jnp.pad(f, ((0, 0), (0, 0), (2, 2)), "wrap"), ((2, 2), (2, 2), (0, 0)), "symmetric"
        )
        z, y, _ = np.ogrid[tuple(slice(-2, n - 2) for n in f.shape)]
        for index in ({"y": y, "z": z}[axis] for axis in ODD[name]):
            f = f * np.where((index < 0) | (index >= index.size - 4), -1.0, 1.0)
        return f + 2.0 * (z < 0) if name == "T" else f

    return {name: ghosts(name, f) for name, f in state.items()}


def step(f: State, p: State) -> State:
    def upwind(name: str, axis: str) -> Array:
        a, b, c, d, e = (at(f[name], 2, **{axis: k}) for k in range(-2, 3))
        s = at(f[SPEEDS[axis]], 2)
        slope = jnp.where(s > 0, a - 6 * b + 3 * c + 2 * d, 6 * d - e - 3 * c - 2 * b)
        return p["viscosity"] * (b + d - 2 * c) - s * slope * (1 / 6)

    def rise(name: str, axis: str) -> Array:
        return (at(f[name], 2, **{axis: 1}) - at(f[name], 2, **{axis: -1})) / 2

    new = {name: at(f[name], 2) + sum(upwind(name, axis) for axis in "xyz") for name in "uvwT"}
    new |= {name: new[name] - rise("p", axis) for axis, name in SPEEDS.items()}
    spreading = sum(rise(name, axis) for axis, name in SPEEDS.items())
    lifted = new["w"] + p["buoyancy"] * at(f["T"], 2)
    return new | {"w": lifted, "p": at(f["p"], 2) - p["stiffness"] * spreading}


TWIN = Twin(extend, 2, step, lambda f, _: jnp.mean(f["w"] * f["T"]))
