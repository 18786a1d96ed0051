"""Time ONNX's elementwise math functions against ONNX Runtime.

Each runs alone on an f32 tensor of 1024x128. SIREN is three layers of that
size, each a product followed by sin(30 x).
"""
import argparse
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnx import helper, numpy_helper

from compare import Arrays, check
from compiled import Compiled, Failure, aligned
from runtimes import open_peer
from tables import Table, summary
from turns import Race, add_turn_options, in_a_loop, microseconds, positive

ROWS, WIDTH = 1024, 128
SHAPE = ROWS, WIDTH
OPSET = 24
SIREN_LAYERS, SIREN_FREQUENCY = 3, 30
# Both sides approximate, and SIREN's layers compound the rounding.
TOLERANCE = {"atol": 2e-5, "rtol": 1e-5}

Interval = tuple[float, float]
Case = tuple[onnx.ModelProto, Sequence[Interval]]
AROUND_ZERO, POSITIVE, WITHIN_ONE = (-5, 5), (0.01, 10), (-0.99, 0.99)


def model(nodes: Sequence[onnx.NodeProto], inputs: Sequence[str],
          constants: Sequence[onnx.TensorProto] = ()) -> onnx.ModelProto:
    """Its result is that of the last node."""
    *arguments, result = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, SHAPE)
        for name in (*inputs, nodes[-1].output[0]))
    return helper.make_model_gen_version(
        helper.make_graph(nodes, "main", arguments, [result], constants),
        opset_imports=[helper.make_opsetid("", OPSET)])


def alone(op: str, *intervals: Interval, **attributes: str) -> Case:
    inputs = [f"x{index}" for index in range(len(intervals))]
    node = helper.make_node(op, inputs, ["y"])
    node.attribute.extend(helper.make_attribute(name, value)
                          for name, value in attributes.items())
    return model([node], inputs), intervals


def siren() -> Case:
    random = np.random.default_rng(1)
    # SIREN's own initialization, which keeps the sines' arguments in a
    # few periods.
    bound = (6 / WIDTH) ** 0.5 / SIREN_FREQUENCY
    nodes, constants = [], {"frequency": np.array(SIREN_FREQUENCY)}
    for i in range(SIREN_LAYERS):
        constants[f"w{i}"] = random.uniform(-bound, bound, (WIDTH, WIDTH))
        constants[f"b{i}"] = random.uniform(-bound, bound, WIDTH)
        nodes += [
            helper.make_node("Gemm", [f"x{i}", f"w{i}", f"b{i}"], [f"sum{i}"]),
            helper.make_node("Mul", [f"sum{i}", "frequency"], [f"angle{i}"]),
            helper.make_node("Sin", [f"angle{i}"], [f"x{i + 1}"])]
    tensors = [numpy_helper.from_array(values.astype(np.float32), name)
               for name, values in constants.items()]
    return model(nodes, ["x0"], tensors), [WITHIN_ONE]


def each(interval: Interval, ops: str) -> dict[str, Callable[[], Case]]:
    return {op: partial(alone, op, interval) for op in ops.split()}


CASES: dict[str, Callable[[], Case]] = {
    **each(AROUND_ZERO, "Exp Erf Sin Cos Tan Atan Sinh Cosh Tanh Asinh"),
    **each(WITHIN_ONE, "Asin Acos Atanh"),
    **each((1, 10), "Acosh"),
    **each(POSITIVE, "Log Sqrt Reciprocal"),
    "Pow": partial(alone, "Pow", POSITIVE, (-3, 3)),
    **each(AROUND_ZERO, "Ceil Floor Round Sigmoid HardSigmoid Swish HardSwish "
           "Softplus Softsign Mish Elu Celu Selu Gelu"),
    "Gelu by tanh": partial(alone, "Gelu", AROUND_ZERO, approximate="tanh"),
    "SIREN": siren,
}


def measure(case: Case, options: argparse.Namespace) -> Race:
    program, intervals = case
    random = np.random.default_rng(0)
    inputs = [aligned(random.uniform(low, high, SHAPE).astype(np.float32))
              for low, high in intervals]
    results: Arrays = [aligned(np.full(SHAPE, np.nan, np.float32))]
    with TemporaryDirectory() as folder:
        path = Path(folder, "function.onnx")
        onnx.save(program, path)
        peer, empty = open_peer(path, inputs, options.threads)
        ours = Compiled(path, inputs, results, options.threads)
    race = Race(ours.repeat, in_a_loop(peer.call), in_a_loop(empty.call),
                options)
    check("RefOps", results, peer.results(), TOLERANCE)
    return race


def main() -> int:
    parser = argparse.ArgumentParser("benchmarks/run functions",
                                     description=__doc__)
    parser.add_argument("--threads", type=positive, default=1, metavar="N")
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT",
                        help="the functions whose name holds any of these")
    add_turn_options(parser)
    parser.set_defaults(rounds=15)
    options = parser.parse_args()
    names = [name for name in CASES
             if any(text.lower() in name.lower() for text in options.only)]
    if not names:
        parser.error("no function matches --only")

    # In milliseconds. Each turn waits for OpenMP's idle threads to sleep.
    os.environ["KMP_BLOCKTIME"] = "2"
    table = Table(names, "function", "RefOps µs", "ONNX Runtime µs", "ratio")
    ratios = {}
    for name in names:
        try:
            race = measure(CASES[name](), options)
        except Failure as failure:
            print(f"{name}: {failure}", file=sys.stderr)
            continue
        ratios[name] = race.ratio
        table.row(name, microseconds(race.our_us), microseconds(race.peer_us),
                  f"{race.ratio:.2f}")
    if len(ratios) < len(names):
        return 1
    print(f"\n- Over the peer: {summary(ratios)}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
