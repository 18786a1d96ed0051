"""Seeded GGUF files, and their decoders in NumPy."""
import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type

from formulas import hidden_unless, merge_heads, rotate, softmax

generator = np.random.default_rng(0)
# Where each block has its floats, and the largest weight if those are 1.
HALVES = {
    "Q4_0": ([0], 8), "Q4_1": ([0, 2], 15), "Q5_0": ([0], 16),
    "Q5_1": ([0, 2], 31), "Q8_0": ([0], 128), "Q2_K": ([80, 82], 45),
    "Q3_K": ([108], 128), "Q4_K": ([0, 2], 945), "Q5_K": ([0, 2], 1953),
    "Q6_K": ([208], 4096), "IQ4_NL": ([0], 127), "IQ4_XS": ([0], 4064)}


def stored(kind, rows, columns):
    """Any bits are valid, but for those of the floats."""
    size = 2 / columns ** 0.5
    if kind not in HALVES:
        values = generator.uniform(-size, size, (rows, columns)).astype("f")
        return gguf.quantize(values, Type[kind])
    weights, width = gguf.GGML_QUANT_SIZES[Type[kind]]
    blocks = generator.integers(0, 256, (rows, columns // weights, width), "B")
    places, largest = HALVES[kind]
    for place in places:
        halves = generator.uniform(-2, 2, (*blocks.shape[:2], 1))
        blocks[..., place:place + 2] = np.float16(
            halves * size / largest).view("B")
    return blocks.reshape(rows, -1)


def rounded(x, size):
    blocks = np.float32(x).reshape(*x.shape[:-1], -1, size)
    scales = abs(blocks).max(-1, keepdims=True) / np.float32(127)
    return (np.rint(blocks * (1 / scales)) * scales).reshape(x.shape)


class Decoder:
    def __init__(self, architecture="llama", kind="F32", width=32, layers=2,
                 vocabulary=37, tied=True, heads=4, shared=2, head=8,
                 **settings):
        self.architecture, self.layers = architecture, layers
        self.heads, self.shared, self.head = heads, shared, head
        settings = dict(
            block_count=layers, embedding_length=width, context_length=64,
            attention__head_count=heads, attention__head_count_kv=shared,
            attention__key_length=head, attention__value_length=head,
            attention__layer_norm_rms_epsilon=1e-5, **settings)
        self.settings = {f"{architecture}.{key.replace('__', '.')}": value
                         for key, value in settings.items()}
        self.tensors, self.kind = {}, kind
        self.matrix("token_embd", vocabulary, width)
        self.vector("output_norm.weight", width)
        if not tied:
            self.matrix("output", vocabulary, width)
        for at in (f"blk.{layer}." for layer in range(layers)):
            for name, count in (("q", heads), ("k", shared), ("v", shared)):
                self.matrix(f"{at}attn_{name}", count * head, width)
                if architecture == "qwen2":
                    self.vector(f"{at}attn_{name}.bias", count * head)
            self.matrix(f"{at}attn_output", width, heads * head)
            for name in ("gate", "up", "down"):
                self.matrix(f"{at}ffn_{name}", width, width)
            norms = {"attn": width, "ffn": width}
            if architecture in ("qwen3", "gemma3"):
                norms |= {"attn_q": head, "attn_k": head}
            if architecture == "gemma3":
                norms |= {"post_attention": width, "post_ffw": width}
            for name, size in norms.items():
                self.vector(f"{at}{name}_norm.weight", size)

    def matrix(self, name, rows, columns):
        self.tensors[f"{name}.weight"] = (
            stored(self.kind, rows, columns), Type[self.kind])

    def vector(self, name, size):
        self.tensors[name] = (generator.uniform(0.5, 1.5, size).astype("f"),
                              Type.F32)

    def save(self, path, **how):
        out = gguf.GGUFWriter(path, self.architecture, **how)
        for key, value in self.settings.items():
            out.add_key_value(key, value, gguf.GGUFValueType.get_type(value))
        out.data_alignment = self.settings.get("general.alignment", 32)
        for name, (data, kind) in self.tensors.items():
            out.add_tensor(name, data, raw_dtype=kind)
        out.write_header_to_file()
        out.write_kv_data_to_file()
        out.write_tensors_to_file()
        out.close()
        return path

    def setting(self, key, otherwise):
        return self.settings.get(f"{self.architecture}.{key}", otherwise)

    def real(self, name):
        return np.float64(gguf.dequantize(*self.tensors[name]))

    def project(self, name, x):
        size = gguf.GGML_QUANT_SIZES[self.tensors[f"{name}.weight"][1]][0]
        y = (rounded(x, size) if size > 1 else x) @ self.real(
            f"{name}.weight").T
        return y + self.real(f"{name}.bias") if (
            f"{name}.bias" in self.tensors) else y

    def norm(self, name, x):
        name += "_norm.weight"
        if name not in self.tensors:
            return x
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * self.real(
            name)

    def angles(self, positions, slides):
        pairs = np.arange(self.head // 2)
        base = 1e4 if slides else self.setting("rope.freq_base", 1e4)
        speeds, size = base ** (-2 * pairs / self.head), 1
        factor = 1 if slides else self.setting("rope.scaling.factor", 1)
        if "rope_freqs.weight" in self.tensors:
            speeds /= self.real("rope_freqs.weight")
        slowed = 1
        if self.setting("rope.scaling.type", "") == "yarn":
            length = self.setting("rope.scaling.original_context_length", 0)
            low, high = (self.head * np.log(length / (turns * 2 * np.pi))
                         / (2 * np.log(base)) for turns in (32, 1))
            low, high = max(np.floor(low), 0), np.ceil(high)
            slowed = np.clip((pairs - low) / (high - low), 0, 1)
            size = 1 + np.log(factor) / 10
        all_ = positions[:, None] * speeds * (1 - slowed + slowed / factor)
        return size * np.cos(all_), size * np.sin(all_)

    def attend(self, layer, x, pasts, state_type):
        at = f"blk.{layer}."
        window = self.setting("attention.sliding_window", 0)
        period = self.setting("attention.sliding_window_pattern", 6)
        slides = window > 0 and (layer + 1) % period > 0
        q, k, v = (self.norm(f"{at}attn_{name}", self.project(
            f"{at}attn_{name}", x).reshape(*x.shape[:2], -1, self.head)
            .swapaxes(1, 2)) for name in "qkv")
        new = pasts[0].shape[2] + np.arange(x.shape[1])
        if self.architecture == "llama":
            q, k = (np.concatenate([part[..., ::2], part[..., 1::2]], -1)
                    for part in (q, k))
        q, k = (rotate(part, *self.angles(new, slides), False)
                for part in (q, k))
        k, v = np.concatenate([pasts, [k, v]], 3).astype(state_type)
        copies = self.heads // self.shared
        age = new[:, None] - np.arange(k.shape[2])
        scores = q @ k.repeat(copies, 1).swapaxes(2, 3) / self.head ** 0.5
        scores += hidden_unless((age >= 0) & ((age < window) | (not slides)))
        x = merge_heads(softmax(scores) @ v.repeat(copies, 1))
        return self.project(f"{at}attn_output", x), [k, v]

    def pasts(self, batch, length):
        return list(generator.uniform(-1, 1, (
            2 * self.layers, batch, self.shared, length, self.head)
        ).astype("f"))

    def __call__(self, tokens, pasts, state_type=np.float64):
        """The logits, and then the presents."""
        is_gemma = self.architecture == "gemma3"
        x, presents = self.real("token_embd.weight")[tokens], []
        x *= x.shape[-1] ** 0.5 if is_gemma else 1
        for layer in range(self.layers):
            at = f"blk.{layer}."
            y, both = self.attend(layer, self.norm(f"{at}attn", x),
                                  pasts[2 * layer:2 * layer + 2], state_type)
            presents += both
            x = x + self.norm(f"{at}post_attention", y)
            gate, up = (self.project(at + name, self.norm(f"{at}ffn", x))
                        for name in ("ffn_gate", "ffn_up"))
            steep = gate
            if is_gemma:
                steep = (8 / np.pi) ** 0.5 * (gate + 0.044715 * gate ** 3)
            y = self.project(f"{at}ffn_down", up * gate / (1 + np.exp(-steep)))
            x = x + self.norm(f"{at}post_ffw", y)
        last = "output" if "output.weight" in self.tensors else "token_embd"
        logits = self.project(last, self.norm("output", x))
        if cap := self.setting("final_logit_softcapping", 0):
            logits = cap * np.tanh(logits / cap)
        return [np.float32(each) for each in (logits, *presents)]
