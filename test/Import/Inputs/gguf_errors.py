"""GGUF files that are damaged, or that RefOps cannot run."""
import gguf
import numpy as np

import harness
from gguf_writer import Decoder, Type
from harness import FOLDER, check_refused


def refused(name, words, model=None, settings=(), tensors=(), **how):
    model = model or Decoder(width=8, layers=1, vocabulary=4, heads=2, head=4)
    for own, changes in ((model.settings, settings), (model.tensors, tensors)):
        for key, value in dict(changes).items():
            if value is None:
                del own[key]
            else:
                own[key] = value
    path = model.save(FOLDER / f"{name}.gguf", **how)
    check_refused(path, [path.name, words])


refused("architecture", "'phi3' is not supported", Decoder("phi3"))
refused("adapter", "'adapter'", settings={"general.type": "adapter"})
refused("endian", "big-endian", endianess=gguf.GGUFEndian.BIG)
for name, key, value, words in [
    ("experts", "expert_count", 8, "expert_count is not supported"),
    ("scaling", "rope.scaling.type", "longrope", "'longrope'"),
    ("heads", "attention.head_count", 0, "head_count cannot be 0"),
    ("layers", "block_count", 2**30, "block_count cannot be"),
    ("uneven", "attention.head_count_kv", [1, 2], "one number for all layers"),
    ("text", "embedding_length", "8", "embedding_length"),
    ("missing", "embedding_length", None, "embedding_length"),
    ("width", "embedding_length", 16, "its settings want"),
]:
    refused(name, words, settings={f"llama.{key}": value})
refused("type", "IQ2_XXS is not supported",
        tensors={"output.weight": (np.zeros((1, 66), "B"), Type.IQ2_XXS)})
refused("lacks", "lacks the tensor 'blk.0.ffn_up.weight'",
        tensors={"blk.0.ffn_up.weight": None})
refused("unknown", "'blk.0.attn_sinks.weight' is not supported",
        tensors={"blk.0.attn_sinks.weight": (np.zeros(2, "f"), Type.F32)})

model = Decoder(kind="Q4_0", layers=1, vocabulary=4)
path = model.save(FOLDER / "whole.gguf")
harness.check_cuts(path)
check_refused(path, ["index 4"], [np.int64([[4]]), *model.pasts(1, 0)])
(FOLDER / "page.gguf").write_text("<!DOCTYPE html>")
check_refused(FOLDER / "page.gguf", ["no GGUF file"])

model.save(FOLDER / "split.gguf", split_max_tensors=8)
first, second = sorted(FOLDER.glob("split-*"))
second.rename(FOLDER / "renamed.gguf")
check_refused(first, [second.name, "No such file"])
check_refused(FOLDER / "renamed.gguf", ["must end in -00002-of-00002.gguf"])
harness.finish()
