"""Holds ref-runner's .npy reading and writing against NumPy's.

usage: npy_files.py round-trip|convert|refuse SCRATCH_FOLDER
"""
import io
import subprocess
import sys
from pathlib import Path

import numpy as np

TYPES = {
    "i1": "b1", "i8": "i1", "ui8": "u1", "i16": "i2", "ui16": "u2",
    "i32": "i4", "ui32": "u4", "i64": "i8", "ui64": "u8",
    "f16": "f2", "bf16": "V2", "f32": "f4", "f64": "f8",
}
folder = Path(sys.argv[2])
folder.mkdir(parents=True, exist_ok=True)


def saved(array, version=(1, 0)):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def pass_through(cases):
    """Runs a function that returns its arguments, on (type, file) pairs."""
    types = ", ".join(kind for kind, _ in cases)
    names = [f"%a{i}" for i in range(len(cases))]
    typed = ", ".join(f"{n}: {kind}" for n, (kind, _) in zip(names, cases))
    program = (f"func.func @main({typed}) -> ({types}) "
               f"{{ return {', '.join(names)} : {types} }}")
    command = ["ref-runner", "-", "--reference"]
    for i, (_, content) in enumerate(cases):
        (folder / f"in{i}.npy").write_bytes(content)
        command += ["--input", folder / f"in{i}.npy",
                    "--output", folder / f"out{i}.npy"]
    return subprocess.run(command, input=program, text=True,
                          capture_output=True)


def expect(cases):
    """Takes (element type, file, expected array) triples."""
    run = pass_through([(f"tensor<{'?x' * wanted.ndim}{kind}>", content)
                        for kind, content, wanted in cases])
    assert run.returncode == 0, run.stderr
    for i, (kind, _, wanted) in enumerate(cases):
        got = np.load(folder / f"out{i}.npy")
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), i
        assert got.tobytes() == wanted.tobytes(), (i, kind, got, wanted)


def round_trip():
    cases = []
    for kind, code in TYPES.items():
        values = np.arange(-12, 12).reshape(2, 3, 4)
        array = (values.astype("i2").view(code) if kind == "bf16"
                 else values.astype(code))
        swapped = array.astype(array.dtype.newbyteorder(">"))
        cases += [(kind, saved(array), array),
                  (kind, saved(np.asfortranarray(swapped)), array)]
    floats = np.float32([[1, 2, 3]])
    for array in (floats[0], floats[0, 0, ...], floats[:0], floats[:, :0].T):
        cases.append(("f32", saved(array), array))
    python2 = saved(floats).replace(b"(1, 3), }  ", b"(1L, 3L), }")
    for content in (saved(floats, (2, 0)), saved(floats, (3, 0)), python2):
        cases.append(("f32", content, floats))
    bf16 = np.uint16([0x3F80]).view("V2")
    cases.append(("bf16", saved(bf16).replace(b"|V2", b"<V2"), bf16))
    expect(cases + spellings())


def spellings():
    """A file for each name and letter that NumPy has for one of the types."""
    kinds = {np.dtype(code): kind for kind, code in TYPES.items()}
    names = [name for name in np.sctypeDict if isinstance(name, str)]
    letters = [order + letter for order in "<>=|"
               for letter in np.typecodes["All"]]
    cases = []
    for descr in names + letters:
        native = np.dtype(descr).newbyteorder("=")
        if native in kinds:
            stream = io.BytesIO()
            np.lib.format.write_array_header_1_0(stream, {
                "descr": descr, "fortran_order": False, "shape": (3,)})
            array = np.array([-1, 0, 2]).astype(descr)
            cases.append((kinds[native], stream.getvalue() + array.tobytes(),
                          array.astype(native)))
    assert len(cases) > 100
    return cases


def convert():
    halves = np.arange(1 << 16).astype("u2").view("f2")
    halves = halves[~np.isnan(halves)]
    ordered = np.sort(halves[np.isfinite(halves)].astype("f8"))
    ties = (ordered[1:] + ordered[:-1]) / 2
    doubles = np.concatenate([ties, np.nextafter(ties, 0), [65519.9, 65520],
                              np.nextafter(ties, np.inf), [1e300, np.nan]])
    bits = np.arange(0, 0x7F800001, 0x4000, dtype="u4")
    rounded = ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype("u2")
    large = np.uint64([2**63 - 1, 2**53 + 1])
    with np.errstate(over="ignore"):
        expect([
            ("f64", saved(halves), halves.astype("f8")),
            ("f16", saved(doubles), doubles.astype("f2")),
            ("f32", saved(doubles), doubles.astype("f4")),
            ("bf16", saved(bits.view("f4")), rounded.view("V2")),
            ("f32", saved(np.int64([-3, 2**40])), np.float32([-3, 2**40])),
            ("i64", saved(large), large.astype("i8")),
            ("i8", saved(np.int64([-128, 127])), np.int8([-128, 127])),
            ("i1", saved(np.int64([0, 256, -1])), np.bool_([0, 1, 1])),
        ])


def refuse():
    good = saved(np.float32([1, 2]))
    archive = io.BytesIO()
    np.savez(archive, np.float32([1, 2]))
    cases = [
        ("f32", b"", "empty"),
        ("f32", b"1,2\n", "not a .npy file"),
        ("f32", archive.getvalue(), "zip archive"),
        ("f32", good[:7], "ends within its header"),
        ("f32", good[:50], "ends within its header"),
        ("f32", good[:-1], "takes 8 bytes, and 7 follow"),
        ("f32", good + good, "too long"),
        ("f32", good.replace(b"\1\0", b"\4\0", 1), "version 4"),
        ("f32", good.replace(b"shape", b"shake"), "damaged"),
        ("f32", good.replace(b"(2,), ", b"(-2,),"), "negative size"),
        ("f32", good.replace(b"2,), }" + b" " * 14, b"9" * 15 + b",), }"),
         "above the limit"),
        ("f32", saved(np.complex64([1, 2])), "complex numbers"),
        ("f32", saved(np.array([1, None])), "Python objects"),
        ("f32", saved(np.array(["1", "2"])), "text"),
        ("f32", saved(np.zeros(2, [("x", "f4")])), "records"),
        ("f32", saved(np.float32([[1, 2]])), "holds 1x2xf32"),
        ("f32", saved(np.bool_([1, 0])), "holds 2xi1"),
        ("i32", good, "f32 has no plain meaning as i32"),
        ("i8", saved(np.int64([1, 128])), "128 does not fit i8"),
        ("ui64", saved(np.int8([1, -1])), "-1 does not fit ui64"),
        ("i64", saved(np.uint64([1, 2**63])), "does not fit i64"),
        ("!quant.uniform<i8:f32, 0.5>", good, "--real-values"),
    ]
    for kind, content, cause in cases:
        run = pass_through([(f"tensor<2x{kind}>", content)])
        assert run.returncode == 1, (cause, run.returncode)
        assert "in0.npy" in run.stderr and cause in run.stderr, run.stderr


{"round-trip": round_trip, "convert": convert, "refuse": refuse}[sys.argv[1]]()
