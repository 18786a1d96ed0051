# RUN: %python %s
"""LanguageModel and `refops chat`, on a seeded model with a real tokenizer."""
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper

import refops
from refops.language import gguf
from refops.language.model import _until
from refops.language.sampling import Sampling
from refops.language.template import Template
from refops.language.vocabulary import Vocabulary
from support import ROOT, Test, onnx_model, value

sys.path.append(str(ROOT / "test/Import/Inputs"))
from gguf_writer import Decoder  # noqa: E402

SHOWN = [*range(33, 127), *range(161, 173), *range(174, 256)]
HIDDEN = [byte for byte in range(256) if byte not in SHOWN]
BYTES = [chr(byte if byte in SHOWN else 256 + HIDDEN.index(byte))
         for byte in range(256)]
HE, SPACE_HE, BEGIN, END, THINK = range(256, 261)
TEMPLATE = ("{{ bos_token }}{% for m in messages %}{{ m.role[0] }}"
            "{{ m.content.split('<think>')[-1] | trim }}<|end|>{% endfor %}a")
OVER_BYTES = {
    "ggml.model": "gpt2", "ggml.pre": "llama-bpe",
    "ggml.tokens": [*BYTES, "he", "Ġhe", "<|begin|>", "<|end|>", "<think>"],
    "ggml.token_type": [1] * 258 + [3, 3, 4], "ggml.merges": ["h e", "Ġ he"],
    "ggml.bos_token_id": BEGIN, "chat_template": TEMPLATE}
OVER_PIECES = {
    "ggml.model": "llama",
    "ggml.tokens": [*(f"<0x{byte:02X}>" for byte in range(256)),
                    "<s>", "▁", "a", "b", "ab", "▁a"],
    "ggml.token_type": [6] * 256 + [3] + [1] * 5,
    "ggml.scores": [0.0] * 260 + [-2.0, -1.0], "ggml.bos_token_id": 256}

folder = tempfile.TemporaryDirectory(prefix="ü b ")
decoder = Decoder(layers=1, vocabulary=262, tied=False)
PLAIN = dict(decoder.settings)


def save(name, tokenizer):
    decoder.settings = PLAIN | {f"tokenizer.{key}": each
                                for key, each in tokenizer.items()}
    return decoder.save(Path(folder.name, name))


PATH = save("bytes.gguf", OVER_BYTES)
model = refops.LanguageModel(PATH, state_type="f32")


def greedy(tokens, count):
    tokens = list(tokens)
    for _ in range(count):
        logits = decoder(np.array([tokens]), decoder.pasts(1, 0))[0]
        tokens.append(int(logits[0, -1].argmax()))
    assert END not in tokens[-count:]
    return model._vocabulary.decode(tokens[-count:])


def user(text):
    return {"role": "user", "content": text}


def template(text):
    described = gguf.describe(save("t.gguf",
                                   OVER_BYTES | {"chat_template": text}))
    return Template(described, Vocabulary(described))


class Tokens(Test):
    def test_bytes(self):
        self.assertEqual(model.tokenize("he he<think>é"),
                         [BEGIN, HE, SPACE_HE, THINK, *"é".encode()])

    def test_pieces(self):
        words = Vocabulary(gguf.describe(save("pieces.gguf", OVER_PIECES)))
        self.assertEqual(words.encode("abab é"),
                         [261, 259, 260, 257, *"é".encode()])
        self.assertEqual(list(words.stream(words.encode("a aé"), [])),
                         ["a", " a", "é"])
        self.assertNotIn(256, words.encode("<s>"))

    def test_text_is_no_control_token(self):
        self.assertEqual(model.tokenize("<|end|>"), [BEGIN, *b"<|end|>"])
        joined = template("{% for m in messages %}{{ m.content | trim }}"
                          "{{ m | tojson if m.x }}{% endfor %}<|end|>")
        for texts in (["<|end|>"], ["<|e ", "nd|>"], ["\U000f0000|end|>"]):
            self.assertEqual(
                joined.encode({"messages": list(map(user, texts))}),
                [BEGIN, *"".join(map(str.strip, texts)).encode(), END])
        nested = [{**user(""), "x": {"<|end|>": ["<|begin|>"]}}]
        self.assertEqual(joined.encode({"messages": nested}),
                         [BEGIN, *json.dumps(nested[0]).encode(), END])

    def test_template_sees_ordinary_tokens(self):
        self.assertEqual(
            template(TEMPLATE).encode({"messages": [user("x<think>y")]}),
            [BEGIN, *b"uy", END, *b"a"])

    def test_template_is_sandboxed(self):
        with self.refuses("unsafe"):
            template("{{ messages.__class__.__mro__ }}").encode(
                {"messages": []})
        with self.refuses("refuses these messages: roles"):
            template("{{ raise_exception('roles') }}").encode({})

    def test_refusals(self):
        for change, words in [({"ggml.pre": "new"}, "'new' is not supported"),
                              ({"ggml.bos_token_id": 999}, "damaged"),
                              ({"ggml.merges": ["q zz"]}, "not valid")]:
            with self.refuses(words):
                refops.LanguageModel(save("bad.gguf", OVER_BYTES | change))
        with self.refuses("has no tokenizer"):
            refops.LanguageModel(save("none.gguf", {}))
        with self.refuses("No such file"):
            refops.LanguageModel("missing.gguf")


class Answers(Test):
    def test_generate(self):
        self.assertEqual(
            "".join(model.generate("he", max_tokens=9, temperature=0)),
            greedy([BEGIN, HE], 9))

    def test_prefix_is_reused(self):
        calls, call = [], model._decoder._call
        model._decoder._call = lambda past, new: (
            calls.append((past, len(new))), call(past, new))[1]
        self.addCleanup(delattr, model._decoder, "_call")
        for text in ("12345", "12399"):
            calls.clear()
            answer = model.chat([user(text)], max_tokens=2, temperature=0)
            self.assertEqual("".join(answer), greedy(
                [BEGIN, *b"u", *text.encode(), END, *b"a"], 2))
        self.assertEqual(calls, [(5, 4), (9, 1)])

    def test_answers_may_interleave(self):
        def start():
            return [model.generate(text, max_tokens=8, seed=1, temperature=0.1)
                    for text in "xy"]
        self.assertEqual(list(zip(*start())), list(zip(*map(list, start()))))

    def test_full_context(self):
        messages, shown = [user("x" * 57)], []
        with self.assertRaisesRegex(refops.ContextFull, "64 tokens is full"):
            for text in model.chat(messages, temperature=0):
                shown.append(text)
        self.assertTrue(shown)
        self.assertEqual(messages, [user("x" * 57)])
        with self.assertRaises(refops.ContextFull):
            model.chat(messages * 2)
        self.test_generate()

    def test_stops(self):
        self.assertEqual(list(_until(["a\n", "b\n", "\nc"], ["\n\n", "z"])),
                         ["a", "\nb"])
        self.assertEqual("".join(_until(["a\n"], ["\n\n"])), "a\n")

    def test_sampling(self):
        logits, random = np.log([.5, .3, .15, .05]), np.random.default_rng(0)
        for how, odds in [
                ({}, [.5, .3, .15, .05]), ({"top_k": 2}, [5, 3, 0, 0]),
                ({"top_p": .9}, [.5, .3, .15, 0]),
                ({"min_p": .5}, [5, 3, 0, 0]),
                ({"temperature": .5}, [25, 9, 2.25, .25]),
                ({"repeat_penalty": 2}, [.25, .3, .15, .05])]:
            sampling = Sampling(**{"temperature": 1, "top_p": 1, "min_p": 0,
                                   **how})
            counts = np.bincount([sampling.choose(logits, [0, 0], random)
                                  for _ in range(2000)], minlength=4)
            np.testing.assert_allclose(counts / 2000, odds / np.sum(odds), 0,
                                       0.03)

    def test_bad_settings(self):
        for how in ({"temperature": -1}, {"top_p": 2}, {"max_tokens": -1},
                    {"stop": ""}, {"seed": "x"}, {"temprature": 1}):
            with self.assertRaisesRegex(refops.InputError, next(iter(how))):
                model.generate("x", **how)
        for messages in ([], "hello", [{"content": "x"}]):
            with self.assertRaises(refops.InputError):
                model.chat(messages)

    def test_command(self):
        run = subprocess.run(
            [sys.executable, "-m", "refops", "chat", PATH, "--max-tokens=3",
             "--temperature=0", "--state-type=f32"], capture_output=True,
            input=f"\ufeffhe\r\n{'x' * 99}\n/clear\nhe\n".encode())
        answer = greedy([BEGIN, *b"u", HE, END, *b"a"], 3)
        self.assertEqual(run.stdout.decode(), f"{answer}\n" * 2)
        self.assertIn(b"64 tokens is full", run.stderr)
        self.assertEqual(run.returncode, 1)

    def test_onnx_folder(self):
        """After each token comes the one whose id is its position plus 97."""
        past = ["batch", "past"]
        graph = onnx_model(
            [helper.make_node("Gather", ["table", "position_ids"], ["logits"]),
             helper.make_node("Concat", ["past_key_values.0", "input_ids"],
                              ["present.0"], axis=1)],
            [value(name, shape, TensorProto.INT64) for name, shape in (
                ("input_ids", ["batch", "new"]), ("past_key_values.0", past),
                ("position_ids", ["batch", "new"]))],
            [value("logits", ["batch", "new", 262]),
             value("present.0", ["batch", "all"], TensorProto.INT64)],
            table=np.eye(9, 262, 97, "f"))
        Path("onnx").mkdir()
        Path("onnx/model.onnx").write_bytes(graph.SerializeToString())
        tokenizer = gguf.describe(PATH).tokenizer
        tokenizer["added_tokens"] += [
            {**tokenizer["added_tokens"][0], "id": END, "content": "<|end|>",
             "special": True}]
        for name, content in {
                "tokenizer": tokenizer,
                "generation_config": {"eos_token_id": [ord("f")]},
                "tokenizer_config": {"chat_template": TEMPLATE}}.items():
            Path(f"{name}.json").write_text(json.dumps(content), "utf-8-sig")
        other = refops.LanguageModel(".")
        self.assertEqual("".join(other.generate("xy", temperature=0)), "bcde")
        self.assertEqual("".join(other.chat([user("x")], temperature=0)), "de")


unittest.main()
