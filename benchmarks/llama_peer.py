"""llama.cpp as a peer, and seeded GGUF files from its own quantizer."""
import ctypes
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import gguf
import llama_cpp
import numpy as np

from compiled import Failure

CONTEXT = 4096
_QUIET = llama_cpp.llama_log_callback(lambda *_: None)
llama_cpp.llama_log_set(_QUIET, None)


class Llama(NamedTuple):
    """The published sizes of a model with tied embeddings."""
    tokens: int
    width: int
    hidden: int
    layers: int
    heads: int
    key_heads: int

    def state_bytes(self, length: int) -> int:
        return (4 * length * self.layers * self.key_heads * self.width
                // self.heads)


def _write_halves(path: Path, model: Llama) -> None:
    out, random = gguf.GGUFWriter(path, "llama"), np.random.default_rng(0)
    for key, size in (("vocab_size", model.tokens),
                      ("context_length", CONTEXT),
                      ("embedding_length", model.width),
                      ("feed_forward_length", model.hidden),
                      ("block_count", model.layers),
                      ("attention.head_count", model.heads),
                      ("attention.head_count_kv", model.key_heads)):
        out.add_uint32(f"llama.{key}", size)
    out.add_float32("llama.attention.layer_norm_rms_epsilon", 1e-5)
    out.add_string("tokenizer.ggml.model", "none")
    width, keys = model.width, model.width // model.heads * model.key_heads
    shapes = {"token_embd": [model.tokens, width], "output_norm": [width]}
    for layer in range(model.layers):
        shapes |= {f"blk.{layer}.{name}": shape for name, shape in dict(
            attn_norm=[width], attn_q=[width, width], attn_k=[keys, width],
            attn_v=[keys, width], attn_output=[width, width], ffn_norm=[width],
            ffn_gate=[model.hidden, width], ffn_up=[model.hidden, width],
            ffn_down=[width, model.hidden]).items()}
    for name, shape in shapes.items():
        values = random.random(shape, np.float32) - 0.5
        out.add_tensor(f"{name}.weight", values + 1 if len(shape) == 1
                       else np.float16(values / shape[1] ** 0.5))
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def write_model(path: Path, model: Llama, kind: str) -> None:
    settings = llama_cpp.llama_model_quantize_default_params()
    settings.ftype = gguf.LlamaFileType[f"MOSTLY_{kind}"]
    with TemporaryDirectory(dir=path.parent) as folder:
        halves, done = Path(folder, "halves"), Path(folder, "done")
        _write_halves(halves, model)
        if llama_cpp.llama_model_quantize(os.fsencode(halves),
                                          os.fsencode(done),
                                          ctypes.byref(settings)):
            raise Failure(f"llama.cpp cannot quantize {path.name}")
        done.rename(path)


class LlamaCpp:
    def __init__(self, path: Path, threads: int, is_flash: bool) -> None:
        self.model = llama_cpp.llama_model_load_from_file(
            os.fsencode(path), llama_cpp.llama_model_default_params())
        if not self.model:
            raise Failure(f"llama.cpp cannot load {path}")
        settings = llama_cpp.llama_context_default_params()
        settings.n_ctx, settings.flash_attn_type = CONTEXT, int(is_flash)
        settings.n_threads = settings.n_threads_batch = threads
        self.context = llama_cpp.llama_init_from_model(self.model, settings)

    def __call__(self, tokens: Sequence[int], past: int) -> np.ndarray:
        """The first logits of the last position."""
        llama_cpp.llama_memory_seq_rm(llama_cpp.llama_get_memory(self.context),
                                      0, past, -1)
        ids = (ctypes.c_int32 * len(tokens))(*tokens)
        if llama_cpp.llama_decode(
                self.context, llama_cpp.llama_batch_get_one(ids, len(ids))):
            raise Failure("llama.cpp fails to decode")
        return np.ctypeslib.as_array(
            llama_cpp.llama_get_logits_ith(self.context, -1), (1000,))

    def close(self) -> None:
        llama_cpp.llama_free(self.context)
        llama_cpp.llama_model_free(self.model)
