"""Describes an ONNX decoder, as Optimum and onnxruntime-genai save it."""
import json
from pathlib import Path
from typing import Any

from refops.errors import Error, checking
from refops.language.description import Description, usual_ends

_DECODERS = ("model.onnx", "decoder_model_merged.onnx")
_SAMPLING = {"temperature": "temperature", "top_k": "top_k", "top_p": "top_p",
             "min_p": "min_p", "repetition_penalty": "repeat_penalty"}


def _read(path: Path) -> Any:
    with checking(str(path)):
        return json.loads(path.read_bytes()) if path.exists() else {}


def _decoder_in(folder: Path, named: str | None) -> Path:
    found = sorted([*folder.glob("*.onnx"), *folder.glob("onnx/*.onnx")])
    for name in (named, *_DECODERS):
        for path in found:
            if path.name == name:
                return path
    if len(found) != 1:
        raise Error(f"{folder} has {len(found)} .onnx files; name the model's "
                    "own .onnx or .gguf file")
    return found[0]


def _start_of(step: dict[str, Any]) -> list[int]:
    """What a post-processor puts before a text."""
    start = [token for inner in step.get("processors", [])
             for token in _start_of(inner)]
    for piece in step.get("single", []):
        if "SpecialToken" not in piece:
            break
        start += step["special_tokens"][piece["SpecialToken"]["id"]]["ids"]
    return start


def _template_in(folder: Path, settings: dict[str, Any]) -> str | None:
    file = folder / "chat_template.jinja"
    template = (file.read_text("utf-8-sig") if file.exists()
                else settings.get("chat_template"))
    if isinstance(template, list):
        by_name = {one["name"]: one["template"] for one in template}
        return by_name.get("default")
    return template


def describe(path: Path) -> Description:
    """From the folder, or from the decoder within it."""
    places = [path] if path.is_dir() else path.absolute().parents[:2]
    folder = next((place for place in places
                   if (place / "tokenizer.json").exists()), None)
    if folder is None:
        raise Error(f"{places[0]} has no tokenizer.json; name a .gguf file, "
                    "or a folder with an ONNX decoder and its tokenizer")
    tokenizer, settings, config, generation, genai = (
        _read(folder / f"{name}.json") for name in (
            "tokenizer", "tokenizer_config", "config", "generation_config",
            "genai_config"))
    model = genai.get("model", {})
    added = tokenizer.get("added_tokens", [])
    controls = {one["content"]: one["id"] for one in added if one["special"]}
    names = {name: value["content"] if isinstance(value, dict) else value
             for name, value in settings.items()
             if name in ("bos_token", "eos_token") and value}
    ends = usual_ends(controls)
    for given in (controls.get(names.get("eos_token")), *(
            each.get("eos_token_id") for each in (config, generation, model))):
        ends |= set(given if isinstance(given, list) else [given]) - {None}
    recommended = genai.get("search", {}) | generation
    return Description(
        _decoder_in(path, model.get("decoder", {}).get("filename"))
        if path.is_dir() else path,
        tokenizer | {"added_tokens": [one for one in added
                                      if not one["special"]],
                     "post_processor": None, "truncation": None,
                     "padding": None},
        controls, _start_of(tokenizer.get("post_processor") or {}), ends,
        _template_in(folder, settings), names,
        model.get("context_length") or config.get("max_position_embeddings")
        or config.get("n_positions"),
        {name: recommended.get(key) for key, name in _SAMPLING.items()
         if recommended.get("do_sample")})
