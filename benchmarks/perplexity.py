"""Compare a trained GGUF model's tokens and perplexity with llama.cpp's."""
import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import llama_cpp
import numpy as np

import refops
from tables import Table
from turns import positive

MOST_DIFFERENCE = 0.01


def perplexity(logits_of: Callable[[np.ndarray], np.ndarray],
               pieces: np.ndarray) -> float:
    losses = []
    for piece in pieces:
        logits = logits_of(piece)[:-1]
        logits = logits - logits.max(axis=1, keepdims=True)
        losses.append(np.log(np.exp(logits).sum(axis=1))
                      - logits[np.arange(len(logits)), piece[1:]])
    return float(np.exp(np.mean(losses)))


def compare(path: Path, text: str, length: int,
            threads: int) -> tuple[bool, float, float]:
    """Whether the tokens agree, our perplexity and llama.cpp's."""
    peer = llama_cpp.Llama(str(path), n_ctx=length, n_threads=threads,
                           n_threads_batch=threads, logits_all=True,
                           verbose=False)
    tokens = peer.tokenize(text.encode())
    agree = refops.LanguageModel(path, cache=False).tokenize(text) == tokens
    if len(tokens) < length:
        sys.exit(f"the text has only {len(tokens)} tokens")
    pieces = np.reshape(tokens[:len(tokens) // length * length], (-1, length))
    model = refops.load(path, threads=threads, cache=False,
                        state={"past_key_values.*": "present.*"})

    def ours(piece: np.ndarray) -> np.ndarray:
        return model(piece[None], state=model.new_state())["logits"][0]

    def theirs(piece: np.ndarray) -> np.ndarray:
        peer.reset()
        peer.eval(piece.tolist())
        return np.asarray(peer.scores[:length])

    return agree, perplexity(ours, pieces), perplexity(theirs, pieces)


def main() -> int:
    parser = argparse.ArgumentParser("benchmarks/run perplexity",
                                     description=__doc__)
    add = parser.add_argument
    add("text", type=Path)
    add("models", type=Path, nargs="+")
    add("--length", type=positive, default=512, help="of a piece, in tokens")
    add("--threads", type=positive, default=1)
    options = parser.parse_args()
    text = options.text.read_text(encoding="utf-8-sig")
    table = Table([path.name for path in options.models], "model",
                  "same tokens", "RefOps", "llama.cpp", "difference")
    failed = False
    for path in options.models:
        agree, ours, theirs = compare(path, text, options.length,
                                      options.threads)
        difference = ours / theirs - 1
        table.row(path.name, "yes" if agree else "no", f"{ours:.3f}",
                  f"{theirs:.3f}", f"{difference:+.2%}")
        failed |= not (agree and abs(difference) <= MOST_DIFFERENCE)
    return failed


if __name__ == "__main__":
    sys.exit(main())
