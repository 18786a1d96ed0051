"""Time the same models through each frontend, against ONNX, IREE and Inductor.

Every side must match the framework's result. Exports are kept in --folder.
"""
import argparse
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import iree.runtime
import numpy as np
import refops
import torch

import frontend_models
from compiled import Failure, run_tool
from tables import Table, speedup, summary
from turns import add_turn_options, in_a_loop, positive, take_turns

MODELS = ["minilm", "gpt2", "resnet18", "jax_mlp", "jax_attention"]
ROUTES = {"ONNX": "model.onnx", "linalg": "linalg.mlir", "fused": "fused.mlir",
          "TOSA": "tosa.mlir"}
# Neither is the faster on every model.
IREE_FLAGS: dict[str, list[str]] = {"plain": [], "tiled": [
    "--iree-opt-data-tiling", "--iree-llvmcpu-enable-ukernels=all",
    "--iree-global-opt-use-im2col-for-convs"]}
Call = Callable[[], Any]


def race(sides: dict[str, Call], expected: Any,
         options: argparse.Namespace) -> dict[str, list[float]]:
    for name, call in sides.items():
        error = np.abs(np.asarray(call()) - expected).max()
        if not error <= 1e-4 * np.abs(expected).max():
            raise Failure(f"{name} is off by {error}")
    return dict(zip(sides, take_turns(list(map(in_a_loop, sides.values())),
                                      options)))


def in_refops(path: Path, inputs: list[Any], threads: int) -> Call:
    model = refops.load(path, threads=threads, cache=False)
    call = partial(model, *inputs, out=model(*inputs))
    return lambda: next(iter(call().values()))


def in_iree(path: Path, setting: str, inputs: list[Any], threads: int) -> Call:
    compiled = path.with_name(f"{setting}.vmfb")
    if not compiled.exists():
        run_tool(frontend_models.TOOLS / "iree-compile", path, "-o", compiled,
                 "--iree-hal-target-device=local", "--iree-opt-level=O3",
                 "--iree-hal-local-target-device-backends=llvm-cpu",
                 "--iree-llvmcpu-stack-allocation-limit=262144",
                 "--iree-llvmcpu-target-cpu=host", *IREE_FLAGS[setting])
    iree.runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
    config = iree.runtime.Config("local-task" if threads > 1 else "local-sync")
    module = iree.runtime.load_vm_module(iree.runtime.VmModule.mmap(
        config.vm_instance, str(compiled)), config)
    return partial(module.main, *(iree.runtime.asdevicearray(config.device, x)
                                  for x in inputs))


def race_files(options: argparse.Namespace) -> None:
    others = list(ROUTES)[1:]
    table = Table(options.models, "model", "ONNX, ms",
                  *(f"{route} over ONNX" for route in others), "over IREE")
    ratios = {}
    for name in options.models:
        folder = options.folder / name
        if not (folder / "values.npz").exists():
            frontend_models.export(name, folder)
        *inputs, expected = np.load(folder / "values.npz").values()
        times = race({
            route: in_refops(folder / file, inputs, options.threads)
            for route, file in ROUTES.items() if (folder / file).exists()} | {
            setting: in_iree(folder / "linalg.mlir", setting, inputs,
                             options.threads)
            for setting in IREE_FLAGS}, expected, options)
        ratios[name] = min(speedup(times["linalg"], times[setting])
                           for setting in IREE_FLAGS)
        table.row(name, f"{median(times['ONNX']) / 1e6:.2f}", *(
            f"{speedup(times[route], times['ONNX']):.2f}x" if route in times
            else "" for route in others), f"{ratios[name]:.2f}x")
    print(f"\nOver IREE: {summary(ratios)}\n")


@torch.no_grad()
def race_backends(options: argparse.Namespace) -> None:
    torch.set_num_threads(options.threads)
    table = Table(options.models, "torch.compile", "RefOps, ms",
                  "over Inductor", "over eager")
    for name in options.models:
        if name.startswith("jax"):
            continue
        model, inputs = frontend_models.trained(name)
        inductor = torch.compile(frontend_models.trained(name)[0])
        # Tracing reads this too, so options= would come too late.
        with torch._inductor.config.patch(freezing=True):
            inductor(*inputs)
        times = race({side: partial(call, *inputs) for side, call in {
            "RefOps": torch.compile(model, backend="refops"),
            "Inductor": inductor, "eager": model}.items()},
            model(*inputs).numpy(), options)
        table.row(name, f"{median(times['RefOps']) / 1e6:.2f}", *(
            f"{speedup(times['RefOps'], times[peer]):.2f}x"
            for peer in ("Inductor", "eager")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--only", choices=["files", "backends"])
    parser.add_argument("--threads", type=positive, default=1)
    parser.add_argument("--folder", type=Path, default=Path(
        os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"),
        "refops/frontend-models"))
    add_turn_options(parser)
    parser.set_defaults(rounds=7)
    options = parser.parse_args()
    if options.only != "backends":
        race_files(options)
    if options.only != "files":
        race_backends(options)


if __name__ == "__main__":
    main()
