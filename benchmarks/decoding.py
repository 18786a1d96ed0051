"""Time one token against ONNX Runtime, OpenVINO and a plain read of memory.

The read is of the bytes that a token needs: weights, keys and values.
"""
import sys
from pathlib import Path
from statistics import median

import onnx

from compiled import Failure
from plain_read import plain_reads
from tables import Table, fastest, summary
from transformer_race import PEERS, measure, parse_options, workload_parser
from workloads import DECODING, Workload

PRODUCTS = {"MatMul", "Gemm", "MatMulInteger", "MatMulNBits"}


def weight_bytes(model: Path) -> int:
    """Of the tensors that products read, each once, as the file has them."""
    graph = onnx.load(model).graph
    operands = {name for node in graph.node if node.op_type in PRODUCTS
                for name in node.input}
    operands |= {node.input[0] for node in graph.node
                 if node.op_type == "Transpose" and node.output[0] in operands}
    return sum(onnx.numpy_helper.to_array(tensor).nbytes
               for tensor in graph.initializer if tensor.name in operands)


def token_bytes(workload: Workload, folder: Path) -> int:
    model = workload.model(folder)
    keys_and_values = sum(array.nbytes for array in workload.inputs(model)
                          if array.dtype.kind == "f")
    return weight_bytes(model) + keys_and_values


def main() -> int:
    options = parse_options(workload_parser("decoding", __doc__), DECODING)
    table = Table(options.names, "SmolLM 135M", "MB", "RefOps ms", "read ms",
                  "of the read", "faster peer".rjust(max(map(len, PEERS))),
                  "its ms", "ratio")
    shares: dict[str, float] = {}
    ratios: dict[str, float] = {}
    for name in options.names:
        try:
            size = token_bytes(DECODING[name], options.folder)
            reads = plain_reads(size, options.threads)
            times = measure(DECODING[name], options, reads)
        except (Failure, OSError) as failure:
            print(f"{name}: {failure}", file=sys.stderr)
            continue
        shares[name], read = fastest(times, reads)
        ratios[name], peer = fastest(times, PEERS)
        ms = {side: f"{median(ns) / 1e6:.1f}" for side, ns in times.items()}
        table.row(name, f"{size / 1e6:.0f}", ms["RefOps"], ms[read],
                  f"{shares[name]:.0%}", peer, ms[peer], f"{ratios[name]:.2f}")
    if len(ratios) < len(options.names):
        return 1
    print(f"\n- Over the faster peer: {summary(ratios)}.")
    print(f"- Over the plain read: {summary(shares)}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
