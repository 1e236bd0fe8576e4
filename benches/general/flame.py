"""The twin of flame.toml."""

import jax.numpy as jnp
from jax import Array

from general.stencil import State, Twin, at, stored


def curve(f: Array) -> Array:
    return at(f, 1, x=-1) - 2 * at(f, 1) + at(f, 1, x=1)


def step(f: State, p: State) -> State:
    def rate(inside: Array) -> Array:
        u = stored(jnp.pad(inside, 2, "symmetric"))
        steepening = (at(u, 2, x=-1) ** 2 - at(u, 2, x=1) ** 2) / 4
        return stored(steepening - curve(p["instability"] * at(u, 1) + curve(u)))

    u = f["u"]
    dt = 0.15 / (1 + jnp.max(jnp.abs(u)))
    k1 = rate(u)
    k2 = rate(u + dt / 2 * k1)
    k3 = rate(u + dt / 2 * k2)
    return {"u": u + dt / 6 * (k1 + 2 * k2 + 2 * k3 + rate(u + dt * k3))}


TWIN = Twin(lambda f: f, 0, step, lambda f, _: jnp.mean(f["u"] ** 2))
