"""Describes the tokenizer of a GGUF file to Hugging Face's library."""
import json
import os
from pathlib import Path
from typing import Any

from refops import _core
from refops.errors import Error
from refops.language.description import Description, usual_ends

_NORMAL, _UNKNOWN, _CONTROL, _ADDED = 1, 2, 3, 4
_SPACE = "\N{LOWER ONE EIGHTH BLOCK}"

_WORDS = (r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+"
          r"|\s+(?!\S)")
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_LETTERS = rf"(?i:'s|'t|'re|'ve|'m|'ll|'d)|{_LEAD}\p{{L}}+|"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_MARKS, _SPACES = r"| ?[^\s\p{L}\p{N}]+", r"|\s*[\r\n]+|\s+(?!\S)|\s+"
_REST = _MARKS + r"[\r\n]*" + _SPACES

#: By the names that tokenizer.ggml.pre may have: the patterns that cut a text
#: into words, and whether a word that is a token needs no merges.
_CUTS = {name: row for names, row in {
    "default": ([r"[\p{P}$+<=>^~|]+", _WORDS, r"\p{N}+", "[0-9]{3}"], False),
    "gpt-2": ([_WORDS], False),
    "smollm starcoder refact": ([r"\p{N}", _WORDS], False),
    "llama-bpe llama3 llama-v3 falcon3": (
        [_LETTERS + r"\p{N}{1,3}" + _REST], True),
    "smaug-bpe dbrx": ([_LETTERS + r"\p{N}{1,3}" + _REST], False),
    "qwen2 deepseek-r1-qwen": ([_LETTERS + r"\p{N}" + _REST], False),
    "tekken pixtral": (
        [rf"{_LEAD}{_UPPER}*{_LOWER}+|{_LEAD}{_UPPER}+{_LOWER}*|\p{{N}}"
         + _MARKS + r"[\r\n/]*" + _SPACES], True),
}.items() for name in names.split()}

_SAMPLING = {"temp": "temperature", "top_k": "top_k", "top_p": "top_p",
             "min_p": "min_p", "penalty_repeat": "repeat_penalty"}


def _over_bytes(cut: str, merges: list[str]) -> dict[str, Any]:
    if cut not in _CUTS:
        raise Error(f"the tokenizer {cut!r} is not supported")
    patterns, takes_words = _CUTS[cut]
    as_bytes = {"type": "ByteLevel", "add_prefix_space": False,
                "trim_offsets": False, "use_regex": False}
    splits = [{"type": "Split", "pattern": {"Regex": pattern},
               "behavior": "Isolated", "invert": False}
              for pattern in patterns]
    return {"pre_tokenizer": {"type": "Sequence",
                              "pretokenizers": [*splits, as_bytes]},
            "decoder": as_bytes,
            "model": {"merges": [merge.split(" ") for merge in merges],
                      "ignore_merges": takes_words}}


def _over_pieces(scores: dict[str, float], has_prefix: bool) -> dict[str, Any]:
    """SentencePiece first joins the pair that makes the best piece."""
    merges = [(piece[:cut], piece[cut:])
              for piece in sorted(scores, key=scores.__getitem__, reverse=True)
              for cut in range(len(piece) - 1, 0, -1)
              if piece[:cut] in scores and piece[cut:] in scores]

    def replace(old: str, new: str) -> dict[str, Any]:
        return {"type": "Replace", "pattern": {"String": old}, "content": new}

    prepend = {"type": "Prepend", "prepend": _SPACE}
    strip = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
    return {"normalizer": {"type": "Sequence", "normalizers": [
                *[prepend] * has_prefix, replace(" ", _SPACE)]},
            "decoder": {"type": "Sequence", "decoders": [
                replace(_SPACE, " "), {"type": "ByteFallback"},
                {"type": "Fuse"}, *[strip] * has_prefix]},
            "model": {"merges": merges, "byte_fallback": True}}


def describe(path: Path) -> Description:
    json_of = _core.open_settings(os.fsencode(path))

    def setting(key: str, otherwise: Any = None) -> Any:
        value = json.loads(json_of(key))
        return otherwise if value is None else value

    def own(key: str, otherwise: Any = None) -> Any:
        return setting(f"tokenizer.ggml.{key}", otherwise)

    kind, tokens = own("model"), own("tokens")
    if not tokens:
        raise Error(f"{path} has no tokenizer; refops.load runs it on ids")
    types = own("token_type", [_NORMAL] * len(tokens))
    rows = list(zip(range(len(tokens)), tokens, types, strict=True))
    if kind == "gpt2":
        cut = own("pre", "default")
        tokenizer = _over_bytes(cut, own("merges", []))
        starts = _CUTS[cut][1]
    elif kind == "llama":
        scores = own("scores", [0] * len(tokens))
        tokenizer = _over_pieces(
            {text: scores[number] for number, text, type_ in rows
             if type_ not in (_UNKNOWN, _CONTROL)},
            own("add_space_prefix", True))
        starts = True
    else:
        raise Error(f"the tokenizer {kind!r} is not supported")

    named = {f"{name}_token": own(f"{name}_token_id")
             for name in ("bos", "eos", "eot", "eom")}
    ids = {name: id_ for name, id_ in named.items() if id_ is not None}
    controls = {text: number for number, text, type_ in rows
                if type_ in (_UNKNOWN, _CONTROL) and text}
    # Some converters left the end of a turn an ordinary token.
    added = {text: number for number, text, type_ in rows
             if type_ == _ADDED and text}
    ends = usual_ends(controls | added) | {
        number for name, number in ids.items() if name != "bos_token"}
    controls |= {text: added.pop(text) for text in list(added)
                 if added[text] in ends}
    tokenizer["model"] |= {"type": "BPE", "vocab": {
        text: number for number, text, _ in rows}}
    tokenizer["added_tokens"] = [
        {"id": number, "content": text, "special": False, "normalized": False,
         "single_word": False, "lstrip": False, "rstrip": False}
        for text, number in added.items()]
    starts = own("add_bos_token", starts) and "bos_token" in ids
    sampling = {name: setting(f"general.sampling.{key}")
                for key, name in _SAMPLING.items()}
    return Description(
        path, {"version": "1.0", **tokenizer}, controls,
        [ids["bos_token"]] if starts else [], ends,
        setting("tokenizer.chat_template"),
        {name: tokens[number] for name, number in ids.items()},
        setting(f"{setting('general.architecture')}.context_length"), sampling)
