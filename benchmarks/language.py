"""Time GGUF models against llama.cpp, and a token against a plain read.

The read is of the bytes that a token needs: the file, the keys and the values.
"""
import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np

import refops
from compiled import Failure
from llama_peer import CONTEXT, Llama, LlamaCpp, write_model
from plain_read import plain_reads
from tables import Table, fastest, summary
from turns import add_turn_options, in_a_loop, positive, take_turns

MODELS = {"SmolLM-135M": Llama(49152, 576, 1536, 30, 9, 3),
          "Llama-1B": Llama(128256, 2048, 8192, 16, 32, 8)}
KINDS = ["Q4_0", "Q4_K_M"]
ATTENTIONS = {"flash": True, "plain": False}
#: Of the logits, as a share of their length. Each side rounds its own way.
MOST_DISTANCE = 0.1


class RefOps:
    def __init__(self, path: Path, threads: int) -> None:
        self.model = refops.load(
            path, threads=threads, cache=False, result="logits[:, -1]",
            state={"past_key_values.*": "present.*"})
        self.state = self.model.new_state(CONTEXT)

    def __call__(self, tokens: Sequence[int], past: int) -> np.ndarray:
        self.state.rewind(past)
        results = self.model(np.array([tokens]), state=self.state)
        return results["logits[:, -1]"][0]


def step_of(text: str) -> tuple[int, int]:
    new, past = map(int, text.split(":"))
    return new, past


def measure(path: Path, model: Llama, options: argparse.Namespace,
            stack: ExitStack) -> list[dict[str, list[float]]]:
    """Each side's times, for each step."""
    sides: dict[str, RefOps | LlamaCpp] = {
        "RefOps": RefOps(path, options.threads)}
    for name, is_flash in ATTENTIONS.items():
        sides[name] = stack.enter_context(
            closing(LlamaCpp(path, options.threads, is_flash)))
    held, all_times = 0, []
    for new, past in options.steps:
        if held < past:
            for side in sides.values():
                side(range(held, past), held)
        held = past + new
        calls = {name: partial(side, range(past, held), past)
                 for name, side in sides.items()}
        theirs = calls["plain"]().copy()
        distance = np.linalg.norm(calls["RefOps"]()[:theirs.size] - theirs)
        if not distance <= MOST_DISTANCE * np.linalg.norm(theirs):
            raise Failure(f"the logits of {path.name} differ")
        repeats = {name: in_a_loop(call) for name, call in calls.items()}
        if new == 1:
            repeats |= plain_reads(path.stat().st_size
                                   + model.state_bytes(past), options.threads)
        all_times.append(dict(zip(repeats, take_turns(
            list(repeats.values()), options, least=3 if new == 1 else 1))))
    return all_times


def main() -> int:
    parser = argparse.ArgumentParser("benchmarks/run language",
                                     description=__doc__)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    add = parser.add_argument
    add("--steps", type=step_of, nargs="+", default=[(1, 256)],
        metavar="NEW:PAST", help="how many tokens follow how many")
    add("--models", nargs="+", choices=MODELS, default=list(MODELS))
    add("--kinds", nargs="+", default=KINDS, help="as llama.cpp names them")
    add("--threads", type=positive, default=1)
    add("--folder", type=Path, default=cache / "refops/language-models")
    add_turn_options(parser)
    parser.set_defaults(rounds=5, turn_ms=100)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    titles = {(name, kind): [f"{name} {kind}, {new} after {past}"
                             for new, past in options.steps]
              for name, kind in product(options.models, options.kinds)}
    table = Table(sum(titles.values(), []), "model", "RefOps ms",
                  "of the read", "attention", "llama.cpp ms", "ratio")
    ratios: dict[str, float] = {}
    for (name, kind), own in titles.items():
        path = options.folder / f"{name}-{kind}.gguf"
        if not path.exists():
            write_model(path, MODELS[name], kind)
        with ExitStack() as stack:
            all_times = measure(path, MODELS[name], options, stack)
        for title, times in zip(own, all_times):
            ratios[title], peer = fastest(times, ATTENTIONS)
            reads = times.keys() - {"RefOps", *ATTENTIONS}
            table.row(title, f"{median(times['RefOps']) / 1e6:.1f}",
                      f"{fastest(times, reads)[0]:.0%}" if reads else "", peer,
                      f"{median(times[peer]) / 1e6:.1f}",
                      f"{ratios[title]:.2f}")
    print(f"\n- Over the faster peer: {summary(ratios)}.")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(str(failure))
