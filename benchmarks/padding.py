"""Time MiniLM on one text and on padded batches, from Python.

RefOps runs with `padding`, without it, and without it for the first token.
The peers are ONNX Runtime, on the file and on what its transformer optimizer
makes of it; OpenVINO; and CTranslate2, which leaves padding out too.
"""
import argparse
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import ctranslate2
import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime.transformers.optimizer import optimize_model

import refops
from compare import check
from compiled import aligned
from openvino_peer import OpenVino
from runtimes import OnnxRuntime
from tables import Table, speedup
from turns import add_turn_options, in_a_loop, positive, take_turns

SOURCE = "sentence-transformers/all-MiniLM-L6-v2"
# An export of the form that the optimizer knows best.
PUBLISHED = "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"
BATCHES = {"1x128": [128],
           "16x128, 45% padding": np.linspace(13, 128, 16, dtype=int).tolist()}
OURS = ["RefOps", "no flag", "first token"]
PEERS = ["ONNX Runtime", "fused", "OpenVINO", "CTranslate2"]


def measure(model: Path, folder: Path, lengths: list[int], threads: int,
            options: argparse.Namespace) -> dict[str, list[float]]:
    mask = (np.arange(max(lengths)) < np.c_[lengths]).astype(np.int64)
    ids = np.random.default_rng(0).integers(1000, 30_000, mask.shape) * mask
    ours = refops.load(model, threads=threads, padding="attention_mask")
    inputs = [aligned(array) for array, _
              in zip((ids, mask, np.zeros_like(mask)), ours.inputs)]
    plain, fused = (OnnxRuntime(path, inputs, threads)
                    for path in (model, folder / "fused.onnx"))
    plain.call()
    check("RefOps", list(ours(*inputs).values()),
          [array * mask[..., None] if array.ndim == 3 else array
           for array in plain.results()], {}, 1e-4)
    whole = refops.load(model, threads=threads)
    first = refops.load(model, threads=threads,
                        result=[f"{whole.results[0].name}[:, 0]"])
    check("RefOps", [*whole(*inputs).values(), *first(*inputs).values()],
          [*plain.results(), plain.results()[0][:, 0]], {}, 1e-4)
    encoder = ctranslate2.Encoder(str(folder / "encoder"),
                                  intra_threads=threads)
    texts = [row[:length].tolist() for row, length in zip(ids, lengths)]
    with ExitStack() as owner:
        openvino = OpenVino(model, inputs, plain.results(), threads, owner)
        calls: list[Callable[[], object]] = [
            *(partial(side, *inputs) for side in (ours, whole, first)),
            plain.call, fused.call, openvino.call,
            partial(encoder.forward_batch, texts)]
        times = take_turns([in_a_loop(call) for call in calls], options, 1)
    return dict(zip(OURS + PEERS, times))


def main() -> int:
    parser = argparse.ArgumentParser("benchmarks/run padding",
                                     description=__doc__)
    parser.add_argument("--threads", type=positive, nargs="+", default=[1, 2])
    parser.add_argument("--model", type=Path, metavar="ONNX",
                        help="another export of MiniLM-L6, with any head")
    add_turn_options(parser)
    parser.set_defaults(rounds=5, turn_ms=100)
    options = parser.parse_args()
    model = options.model or Path(hf_hub_download(*PUBLISHED))
    with TemporaryDirectory() as folder:
        optimize_model(os.fspath(model)).save_model_to_file(
            f"{folder}/fused.onnx")
        ctranslate2.converters.TransformersConverter(SOURCE).convert(
            f"{folder}/encoder")
        table = Table(list(BATCHES), "batch", "threads",
                      *(f"{side} ms" for side in OURS),
                      *(f"over {peer}" for peer in PEERS))
        for threads in options.threads:
            for name, lengths in BATCHES.items():
                times = measure(model, Path(folder), lengths, threads, options)
                ours = times["RefOps"]
                table.row(name, str(threads),
                          *(f"{median(times[side]) / 1e6:.1f}"
                            for side in OURS),
                          *(f"{speedup(ours, times[peer]):.2f}"
                            for peer in PEERS))
    return 0


if __name__ == "__main__":
    sys.exit(main())
