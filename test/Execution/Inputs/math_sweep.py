"""Holds every math function to the accuracy in docs/numerics.md.

usage: math_sweep.py FOLDER TYPE [--count N] [--only FUNCTION] -- COMMAND...

The true values are libm's, in a wider type. A 16-bit type takes all its
values. The others take special values, and N from each of several ranges.
Prints the worst error of each function, in ulps.
"""
import argparse
import math
import subprocess
import sys
from pathlib import Path

import numpy as np

# Bits of precision, and the least and the largest normal exponent.
FORMATS = {
    "f16": (11, -14, 15),
    "bf16": (8, -126, 127),
    "f32": (24, -126, 127),
    "f64": (53, -1022, 1023),
}
LIBM_ULPS = 4


def from_math(function):
    return lambda x: np.vectorize(function)(x.astype(float))


def round_away(x):
    return np.where(
        abs(x - np.trunc(x)) == 0.5, x + np.copysign(0.5, x), np.rint(x)
    )


def power(x, y):
    """NumPy has short cuts of its own for a scalar exponent."""
    return np.power(x, y + np.zeros_like(x))


# The most ulps in f32, where 0 means exact, and the true function.
UNARY = {
    "exp": (3, np.exp),
    "exp2": (2, np.exp2),
    "expm1": (2, np.expm1),
    "log": (2, np.log),
    "log2": (2, np.log2),
    "log10": (0.51, np.log10),
    "log1p": (2, np.log1p),
    "sin": (2, np.sin),
    "cos": (2, np.cos),
    "tan": (4, np.tan),
    "asin": (3, np.arcsin),
    "acos": (2, np.arccos),
    "atan": (3, np.arctan),
    "sinh": (4, np.sinh),
    "cosh": (3, np.cosh),
    "tanh": (7, np.tanh),
    "asinh": (3, np.arcsinh),
    "acosh": (3, np.arccosh),
    "atanh": (3, np.arctanh),
    "erf": (7, from_math(math.erf)),
    "erfc": (8, from_math(math.erfc)),
    "cbrt": (0.51, np.cbrt),
    "sqrt": (0.5, np.sqrt),
    "rsqrt": (2, lambda x: 1 / np.sqrt(x)),
    "absf": (0, np.abs),
    "floor": (0, np.floor),
    "ceil": (0, np.ceil),
    "trunc": (0, np.trunc),
    "roundeven": (0, np.rint),
    "round": (0, round_away),
}
BINARY = {
    "math.powf": (0.52, np.power),
    "math.atan2": (3, np.arctan2),
    "arith.remf": (0, np.fmod),
    "math.copysign": (0, np.copysign),
}
EXPONENTS = [0, 1, 2, 3, 4, 7, -1, -2, -3, 0.5, -0.5, 0.75]


class Format:
    def __init__(self, name):
        self.name = name
        self.precision, self.least, self.most = FORMATS[name]
        self.wide = np.longdouble if name == "f64" else np.float64

    def encode(self, x):
        if self.name == "bf16":
            return (x.astype("<f4").view("<u4") >> 16).astype("<u2").view("V2")
        return x.astype("float" + self.name[1:])

    def decode(self, stored):
        if self.name == "bf16":
            stored = (stored.view("<u2").astype("<u4") << 16).view("<f4")
        # libm's pow treats a signalling NaN differently.
        return np.where(np.isnan(stored), np.nan, stored.astype(self.wide))

    def of_bits(self, bits):
        return self.decode(bits.view(self.encode(np.zeros(1)).dtype))

    def ulps(self, got, wanted):
        """Infinite for a wrong NaN, infinity, zero or sign."""
        # An overflow counts as the next power of two.
        top = np.ldexp(self.wide(1), self.most + 1)
        near, true = np.clip(got, -top, top), np.clip(wanted, -top, top)
        exponent = np.where(true == 0, self.least, np.frexp(true)[1] - 1)
        exponent = (
            np.clip(exponent, self.least, self.most) + 1 - self.precision
        )
        errors = np.ldexp(abs(near - true), -exponent)
        is_wrong = (np.signbit(got) != np.signbit(wanted)) | np.isnan(errors)
        is_wrong |= (np.isinf(wanted) | (wanted == 0)) & (got != wanted)
        return np.where(
            np.isnan(got) & np.isnan(wanted),
            0,
            np.where(is_wrong, np.inf, errors),
        )

    def allowed(self, in_f32):
        if in_f32 == 0:
            return 0
        if self.name.endswith("16"):
            return 0.501
        return LIBM_ULPS if self.name == "f64" else in_f32


def draw(form, count):
    """Pairs of operands, which begin with every pair of special values."""
    random = np.random.default_rng(0)
    tiny, huge = (
        2.0**form.least,
        (2 - 2.0 ** (1 - form.precision)) * 2.0**form.most,
    )
    whole = 2.0 ** (form.precision - 1)
    special = np.array(
        [
            0,
            tiny / whole,
            tiny / 2,
            tiny,
            0.5,
            1,
            1.5,
            2,
            2.5,
            3,
            10,
            whole - 0.5,
            whole + 1,
            2 * whole,
            huge,
            np.inf,
            np.nan,
        ]
    )
    pairs = np.meshgrid(*[np.concatenate([special, -special])] * 2)
    if form.name.endswith("16"):
        xs = [form.of_bits(np.arange(2**16, dtype="<u2"))]
    else:
        bits = np.frombuffer(
            random.bytes(8 * count), f"<u{int(form.name[1:]) // 8}"
        )
        signs = random.choice([-1, 1], count)
        xs = [
            form.of_bits(bits),
            *(random.uniform(-end, end, count) for end in (1, 4, 11, 105)),
            signs * np.exp2(random.uniform(-26, 26, count)),
            signs
            + np.exp2(random.uniform(-form.precision, 0, count)) * signs[::-1],
            np.rint(np.exp2(random.uniform(0, 22, count))) * np.pi / 2,
            # Very near a multiple of pi / 2, and the edges of overflow.
            [
                16367173 * 2.0**72,
                88.72283,
                88.72284,
                89.41598,
                89.41599,
                -103.972,
                -103.973,
            ],
        ]
    x = np.concatenate(xs)
    y = np.choose(
        random.integers(0, 4, len(x)),
        [
            random.permutation(x),
            random.uniform(-4, 4, len(x)),
            random.integers(-9, 9, len(x)),
            random.uniform(-150, 130, len(x)) / np.log2(abs(x)),
        ],
    )
    return (
        form.decode(form.encode(np.concatenate([pair.ravel(), rest])))
        for pair, rest in zip(pairs, (x, y))
    )


def cases(form, x, y, n):
    """A name, lines that define %r, the most ulps in f32, and the truth."""
    for name, (ulps, function) in UNARY.items():
        yield name, f"%r = math.{name} %x : !t", ulps, lambda f=function: f(x)
    for op, (ulps, function) in BINARY.items():
        yield op.split(".")[
            1
        ], f"%r = {op} %x, %y : !t", ulps, lambda f=function: f(x, y)
    for c in EXPONENTS:
        yield f"powf {c}", (
            f"%rc = arith.constant dense<{c:.2f}> : !t\n"
            "%r = math.powf %x, %rc : !t"
        ), 3, lambda c=c: power(x, c)
    yield "fpowi", "%r = math.fpowi %x, %n : !t, !n", 0.52, lambda: power(x, n)
    yield "sincos 0", "%r, %rc = math.sincos %x : !t", 2, lambda: np.sin(x)
    yield "sincos 1", "%rs, %r = math.sincos %x : !t", 2, lambda: np.cos(x)
    yield "fma", "%r = math.fma %x, %y, %x : !t", 0.51, lambda: np.where(
        np.isfinite(x * y) & (x != 0) & (y != -1) & (abs(y + 1) < 1),
        x * (y + 1),
        x * y + x,
    )
    for name, test in {
        "isnan": np.isnan,
        "isinf": np.isinf,
        "isfinite": np.isfinite,
        "isnormal": lambda x: np.isfinite(x) & (abs(x) >= 2.0**form.least),
    }.items():
        lines = f"%rb = math.{name} %x : !t\n%r = arith.uitofp %rb : !b to !t"
        yield name, lines, 0, lambda f=test: f(x).astype(form.wide)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("type", choices=FORMATS)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--only")
    parser.add_argument("--subnormal-may-be-zero", action="store_true")
    split = sys.argv.index("--")
    options, command = (
        parser.parse_args(sys.argv[1:split]),
        sys.argv[split + 1:],
    )
    folder, form = options.folder, Format(options.type)
    folder.mkdir(parents=True, exist_ok=True)

    x, y = draw(form, options.count)
    n = np.clip(np.nan_to_num(y), -(2**31), 2**31 - 1).astype(np.int32)
    chosen = [
        case
        for case in cases(form, x, y, n)
        if options.only in (None, case[0])
    ]
    types = ", ".join(["!t"] * len(chosen))
    names = ", ".join(f"%r{i}" for i in range(len(chosen)))
    (folder / "sweep.mlir").write_text(
        "\n".join(
            [
                *(
                    f"!{alias} = tensor<{len(x)}x{element}>"
                    for alias, element in zip("tnb", (form.name, "i32", "i1"))
                ),
                f"func.func @main(%x: !t, %y: !t, %n: !n) -> ({types}) {{",
                *(
                    case[1].replace("%r", f"%r{i}")
                    for i, case in enumerate(chosen)
                ),
                f"return {names} : {types}",
                "}",
            ]
        )
    )
    for name, array in zip("xyn", (form.encode(x), form.encode(y), n)):
        np.save(folder / f"{name}.npy", array)
    subprocess.run(
        [
            *command,
            folder / "sweep.mlir",
            *(f"--input={folder}/{name}.npy" for name in "xyn"),
            *(f"--output={folder}/{i}.npy" for i in range(len(chosen))),
        ],
        check=True,
    )

    failed = False
    for i, (name, _, ulps, truth) in enumerate(chosen):
        got, wanted = form.decode(
            np.load(folder / f"{i}.npy")
        ), truth().astype(form.wide)
        errors = form.ulps(got, wanted)
        if options.subnormal_may_be_zero:
            errors[(got == 0) & (abs(wanted) < 2.0**form.least)
                   & (np.signbit(got) == np.signbit(wanted))] = 0
        worst = errors.argmax()
        is_wrong = errors[worst] > form.allowed(ulps)
        failed |= is_wrong
        print(
            "WRONG" if is_wrong else "ok",
            name,
            f"{errors[worst]:.3f} at x = {x[worst]!r},",
            f"y = {y[worst]!r}: {got[worst]!r} for {wanted[worst]!r}",
        )
    return int(failed)


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        sys.exit(main())
