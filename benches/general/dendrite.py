"""The twin of dendrite.toml."""

import jax.numpy as jnp
from jax import Array

from general.stencil import State, Twin, at, curvature, padding, stored


def slope(f: Array, axis: str) -> Array:
    return (at(f, 1, **{axis: 1}) - at(f, 1, **{axis: -1})) / 2


def step(f: State, p: State) -> State:
    gx, gy = slope(f["phase"], "x"), slope(f["phase"], "y")
    angle = 6 * jnp.arctan2(gy, gx + 0.001)
    width = 1 + p["anisotropy"] * jnp.cos(angle)
    twist = -6 * p["anisotropy"] * jnp.sin(angle) * width
    width, twist = stored((width, twist))
    fx, fy = width**2 * gx - twist * gy, width**2 * gy + twist * gx
    phase, heat = at(f["phase"], 2), at(f["heat"], 2)
    drive = 0.9 / jnp.pi * jnp.arctan(10 * (1 - heat))
    bulk = phase * (1 - phase) * (phase - 0.5 + drive)
    growth = stored(0.05 * (slope(fx, "x") + slope(fy, "y")) + 0.05 * bulk)
    spread = 0.2 * curvature(at(f["heat"], 1))
    return {"phase": phase + growth, "heat": heat + spread + p["latent"] * growth}


TWIN = Twin(padding(2, "symmetric"), 2, step, lambda f, _: jnp.mean(f["phase"]))
