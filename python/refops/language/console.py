"""The command `refops chat`."""
import argparse
import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from refops.language.model import ContextFull, LanguageModel

_SETTINGS = {"max_tokens": int, "seed": int, "temperature": float,
             "top_k": int, "top_p": float, "min_p": float,
             "repeat_penalty": float}
_COMMANDS = ("/undo drops the last turn, /forget the first, /clear all; "
             "/exit or Ctrl-D ends")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a .gguf file, or a folder with an ONNX "
                        "decoder and its tokenizer")
    parser.add_argument("-p", "--prompt", help="answer just this, and end")
    parser.add_argument("--system", help="the system's message")
    parser.add_argument("--context", type=int, metavar="N",
                        help="the most tokens in all (default: the model's)")
    parser.add_argument("--threads", type=int, default=0, metavar="N")
    parser.add_argument("--state-type", choices=("f16", "f32"))
    for name, kind in _SETTINGS.items():
        parser.add_argument("--" + name.replace("_", "-"), type=kind,
                            metavar="N")


def _lines() -> Iterator[str]:
    if not sys.stdin.isatty():
        yield from (line.lstrip("\ufeff").rstrip("\r\n") for line in sys.stdin)
        return
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401
    print(_COMMANDS, file=sys.stderr)
    with contextlib.suppress(EOFError):
        while True:
            yield input("> ")


def _answer(model: LanguageModel, messages: list[dict[str, str]], text: str,
            settings: dict[str, Any]) -> None:
    """As much of a turn as was shown is kept, however it ends."""
    asked = {"role": "user", "content": text}
    texts = model.chat([*messages, asked], **settings)
    answer = {"role": "assistant", "content": ""}
    messages += [asked, answer]
    try:
        for part in texts:
            answer["content"] += part
            print(part, end="", flush=True)
    except KeyboardInterrupt:
        if not sys.stdin.isatty():
            raise
    finally:
        print(flush=True)


def chat(options: argparse.Namespace) -> int:
    model = LanguageModel(options.model, context=options.context,
                          threads=options.threads,
                          state_type=options.state_type)
    settings = {name: getattr(options, name) for name in _SETTINGS}
    messages = ([] if options.system is None
                else [{"role": "system", "content": options.system}])
    if options.prompt is not None:
        _answer(model, messages, options.prompt, settings)
        return 0
    first, status = len(messages), 0
    for line in _lines():
        command = line.strip()
        drops = {"/undo": slice(max(first, len(messages) - 2), None),
                 "/forget": slice(first, first + 2),
                 "/clear": slice(first, None), "": slice(0)}
        if command == "/exit":
            break
        if command in drops:
            del messages[drops[command]]
            continue
        try:
            _answer(model, messages, line, settings)
        except ContextFull as error:
            print(f"refops: {error}; {_COMMANDS}", file=sys.stderr)
            status = int(not sys.stdin.isatty())
    return status
