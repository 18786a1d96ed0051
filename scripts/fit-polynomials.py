#!/usr/bin/python3
"""Prints the coefficients in lib/Codegen/Math, and each fit's error."""
import math
from fractions import Fraction
from typing import Any, Callable

import numpy as np

Array = Any


def fit(
    v: Array,
    wanted: Array,
    weight: Array,
    terms: int,
    below: int = 0,
    first: float | None = None,
    precision: type = np.float32,
) -> tuple[list[list[float]], float]:
    """P(v) / Q(v) with the least largest weighted error, by Lawson's method.

    P has `terms` coefficients, of which the first may be given. Q has 1 and
    `below` more. Each is rounded in turn, and the others are fitted again to
    make up for it. The lowest power comes first.
    """
    above = np.vander(v, terms, increasing=True)
    under = np.vander(v, below + 1, increasing=True)[:, 1:]
    columns = np.hstack([above, -wanted[:, None] * under])
    found = np.zeros(terms + below)
    free = sorted(
        range(terms + below), key=lambda i: i if i < terms else i - terms + 1
    )
    if first is not None:
        found[free.pop(0)] = first
    emphasis = np.ones_like(v)

    def errors() -> Array:
        return np.abs(
            weight
            * (above @ found[:terms] / (1 + under @ found[terms:]) - wanted)
        )

    while free:
        for _ in range(40):
            rows = weight * np.sqrt(emphasis) / (1 + under @ found[terms:])
            found[free] = 0
            system = columns[:, free] * rows[:, None]
            norms = np.linalg.norm(system, axis=0)
            rest = (wanted - columns @ found) * rows
            found[free] = (
                np.linalg.lstsq(system / norms, rest, rcond=None)[0] / norms
            )
            emphasis *= np.sqrt(errors())
            emphasis = emphasis / emphasis.max() + 1e-6
        done = free.pop(0)
        found[done] = precision(found[done])
    parts = list(found[:terms]), [1, *found[terms:]]
    return [[precision(c) for c in part] for part in parts], errors().max()


def nodes(low: float, high: float, count: int = 600) -> Array:
    return (
        low
        + (high - low)
        * (1 - np.cos(np.pi * (np.arange(count) + 0.5) / count))
        / 2
    )


def show(name: str, *arguments: Any, **options: Any) -> None:
    parts, error = fit(*arguments, **options)
    print(
        name,
        *(
            "{" + ", ".join(map(str, part)) + "}"
            for part in parts
            if len(part) > 1
        ),
        f"error {error:.1e}",
    )


def show_relative(
    name: str, v: Array, wanted: Array, terms: int, **options: Any
) -> None:
    show(name, v, wanted, 1 / wanted, terms, **options)


def show_odd(name: str, function: np.ufunc, high: float, terms: int) -> None:
    """function(x) = x + x^3 P(x^2)"""
    x = nodes(high / 100, high)
    show(name, x * x, (function(x) - x) / x**3, x**3 / function(x), terms)


def show_pieces(
    name: str,
    number: Fraction,
    count: int,
    piece_of: Callable[[Fraction, int], Any],
) -> None:
    pieces = []
    for index in range(count):
        pieces.append(float(piece_of(number, index)))
        number -= Fraction(pieces[-1])
    print(name, *(piece.hex() for piece in pieces))


def arctan_of_inverse(n: int) -> Fraction:
    return sum(
        (
            Fraction((-1) ** k, (2 * k + 1) * n ** (2 * k + 1))
            for k in range(80)
        ),
        Fraction(),
    )


def main() -> None:
    r = nodes(-0.3466, 0.3466)
    show_relative("exp", r, np.exp(r), 6, first=1)
    show("expm1", r, (np.expm1(r) - r) / r**2, r**2 / np.expm1(r), 5)
    r = nodes(-0.5, 0.5)
    show_relative("exp2", r, np.exp2(r), 7, first=1)
    show_relative("wide exp2", r, np.exp2(r), 8, first=1, precision=np.float64)
    f = nodes(-0.293, 0.4143)
    show("log1p", f, (np.log1p(f) - f) / f**2, f**2 / np.log1p(f), 8)
    s = nodes(0, 0.1716)
    show_relative(
        "wide log2",
        s * s,
        2 * np.arctanh(s) / np.log(2) / s,
        5,
        precision=np.float64,
    )

    show_odd("sinh", np.sinh, 1, 3)
    show_odd("sin", np.sin, 0.84, 3)
    x = nodes(0, 0.84)
    show_relative("cos", x * x, np.cos(x), 5, first=1)
    show_odd("asin", np.arcsin, 0.5, 5)
    show_odd("atan", np.arctan, 1, 8)

    x = nodes(0, 9)
    show_relative("tanh", x * x, np.tanh(x) / x, 5, below=4, first=1)
    x = nodes(0, 3.875)
    show_relative("erf", x * x, np.vectorize(math.erf)(x) / x, 6, below=5)
    x = nodes(0, 10.25)
    show_relative(
        "erfc",
        x,
        np.vectorize(math.erfc)(x) * np.exp(x * x),
        5,
        below=5,
        first=1,
    )

    half_pi = 8 * arctan_of_inverse(5) - 2 * arctan_of_inverse(239)
    show_pieces("pi / 2", half_pi, 3, lambda rest, _: np.float32(float(rest)))
    show_pieces(
        "2 / pi",
        1 / half_pi,
        8,
        lambda rest, i: math.ldexp(
            math.floor(rest * 2 ** (26 * i + 26)), -26 * i - 26
        ),
    )


if __name__ == "__main__":
    main()
