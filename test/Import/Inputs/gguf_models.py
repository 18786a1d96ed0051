"""Each architecture and setting of GGUF, against NumPy."""
import numpy as np

import harness
from gguf_writer import Decoder, generator
from harness import COMPILED, DYNAMIC, FOLDER, REFERENCE


def check(name, model, way, new=3, past=4, path=None, **how):
    inputs = [generator.integers(0, 37, (2, new)), *model.pasts(2, past)]
    expected = model(inputs[0], inputs[1:], how.pop("stored", np.float64))
    harness.check(path or model.save(FOLDER / f"{name}.gguf"), inputs,
                  expected, [way], **{"atol": 1e-4, **how})


check("llama", Decoder(rope__freq_base=500.0), DYNAMIC)
check("qwen2", Decoder("qwen2", "F16", tied=False, shared=1), COMPILED, past=0)
check("qwen3", Decoder("qwen3", "BF16", head=16, layers=1), COMPILED, new=1)
# Long enough for tasks to skip keys on both sides.
gemma = Decoder("gemma3", attention__sliding_window=40,
                attention__sliding_window_pattern=2, rope__freq_base=1e6,
                rope__scaling__factor=8.0, final_logit_softcapping=3.0)
check("gemma3", gemma, DYNAMIC, new=150, past=70)
check("yarn", Decoder(rope__scaling__type="yarn", rope__scaling__factor=4.0,
                      rope__scaling__original_context_length=512), REFERENCE)
model = Decoder()
model.vector("rope_freqs.weight", 4)
model.settings["general.alignment"] = 256
check("factors", model, REFERENCE)

model = Decoder(layers=1)
STATE = "--state=past_key_values.*=present.*"
check("halves", model, DYNAMIC, stored=np.float16, flags=[STATE], atol=2e-5,
      rtol=1e-3)
check("floats", model, DYNAMIC, flags=[STATE, "--state-type=f32"], atol=2e-6)

model.save(FOLDER / "split.gguf", split_max_tensors=4)
for part in (1, 3):
    check("split", model, REFERENCE,
          path=FOLDER / f"split-0000{part}-of-00003.gguf")

fused = Decoder(layers=1)
parts = [model.tensors[f"blk.0.attn_{name}.weight"] for name in "qkv"]
fused.tensors = {name: tensor for name, tensor in model.tensors.items()
                 if not any(tensor is part for part in parts)}
fused.tensors["blk.0.attn_qkv.weight"] = (
    np.vstack([data for data, _ in parts]), parts[0][1])
check("fused", model, REFERENCE, path=fused.save(FOLDER / "fused.gguf"))
harness.finish()
