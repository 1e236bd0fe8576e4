"""The twin of vegetation.toml."""

from math import exp

import jax.numpy as jnp

from general.stencil import State, Twin, at, padding, stored

REACH = range(-5, 6)


def weight(i: int, j: int) -> float:
    return (2 * exp(-(i**2 + j**2) / 4) - exp(-((i - 1) ** 2 + j**2) / 16)) / 30


def step(f: State, p: State) -> State:
    plants = at(f["plants"], 5)
    felt = sum(weight(i, j) * at(f["plants"], 5, x=i, y=j) for j in REACH for i in REACH)
    return {"plants": stored(plants + 0.1 * plants * (p["rain"] - plants + felt))}


TWIN = Twin(
    padding(5, "edge"),
    5,
    step,
    lambda f, _: jnp.mean(f["plants"] ** 2),
    lambda p: {"rain": 0.8 + 0.4 * p["x"]},
)
