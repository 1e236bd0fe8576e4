"""The twin of tilted.toml."""

import jax.numpy as jnp
from jax import Array, lax

from general.stencil import State, Twin, at, padding, stored


def neighbours(f: Array, axis: str) -> list[Array]:
    """Five in a line. They lose their ghosts along this axis only."""
    index = "zyx".index(axis)
    return [lax.slice_in_dim(f, k, f.shape[index] - 4 + k, axis=index) for k in range(5)]


def first(f: Array, axis: str) -> Array:
    a, b, _, d, e = neighbours(f, axis)
    return 2 / 3 * (d - b) - 1 / 12 * (e - a)


def second(f: Array, axis: str) -> Array:
    a, b, c, d, e = (at(f, 2, **{axis: k}) for k in range(-2, 3))
    return 4 / 3 * (b + d) - 1 / 12 * (a + e) - 2.5 * c


def along(f: Array, p: State) -> Array:
    slopes = stored({axis: first(f, axis) for axis in "xy"})
    mixed = (
        p[f"a{i}"] * p[f"a{j}"] * neighbours(first(slopes[i], j), k)[2]
        for i, j, k in ("xyz", "xzy", "yzx")
    )
    return sum(p[f"a{i}"] ** 2 * second(f, i) for i in "xyz") + 2 * sum(mixed)


def step(f: State, p: State) -> State:
    across = sum(second(f["p"], axis) for axis in "xyz") - along(f["p"], p)
    shared, now = along(f["q"], p), {name: at(field, 2) for name, field in f.items()}
    return {
        "p": 2 * now["p"] - now["old_p"] + p["speed"] * (p["epsilon"] * across + shared),
        "q": 2 * now["q"] - now["old_q"] + p["speed"] * (p["delta"] * across + shared),
        "old_p": now["p"],
        "old_q": now["q"],
    }


def rock(p: State) -> State:
    lean, upright = jnp.sin(0.5 * p["x"]), jnp.cos(0.5 * p["x"])
    axis = {"ax": lean * jnp.cos(p["y"]), "ay": lean * jnp.sin(p["y"]), "az": upright}
    return axis | {"speed": 0.04 + 0.03 * p["z"]}


TWIN = Twin(padding(2, "constant"), 2, step, lambda f, _: jnp.mean(f["p"] ** 2), rock)
