"""Streams a language model's answers."""
import dataclasses
import functools
import importlib.util
import itertools
import operator
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from refops.errors import Error, InputError, checking
from refops.language import folder, gguf
from refops.language.decoder import Decoder
from refops.language.description import Description
from refops.language.sampling import Sampling
from refops.language.template import Template
from refops.language.vocabulary import Vocabulary, any_of
from refops.options import Location, Names


class ContextFull(Error):
    """There is no room for another token. What came before is not lost."""


def _describe(path: Path) -> Description:
    path.stat()
    files = sorted(path.glob("*.gguf")) if path.is_dir() else []
    if len(files) == 1:
        path = files[0]
    is_onnx = path.is_dir() or path.suffix.lower() == ".onnx"
    try:
        return (folder if is_onnx else gguf).describe(path)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise Error(f"the tokenizer of {path} is damaged") from error


def _until(texts: Iterable[str], stops: Sequence[str]) -> Iterator[str]:
    """Holds back what may turn out to be the start of a stop."""
    whole = re.compile(any_of(stops))
    begun = re.compile("(?:" + any_of(
        stop[:end] for stop in stops for end in range(len(stop))) + r")?\Z")
    held = ""
    try:
        for text in texts:
            held += text
            if found := whole.search(held):
                held = held[:found.start()]
                break
            cut = next(begun.finditer(held)).start()
            if cut:
                yield held[:cut]
            held = held[cut:]
    except ContextFull:
        yield from filter(None, [held])
        raise
    yield from filter(None, [held])


class LanguageModel:
    """A .gguf file, or a folder with an ONNX decoder and its tokenizer.

    `context` is the most tokens of a prompt and its answer together; by
    default the model's own. Other keywords are those of refops.load.
    """

    def __init__(self, path: Location, *, context: int | None = None,
                 **options: Any) -> None:
        if not all(map(importlib.util.find_spec, ("tokenizers", "jinja2"))):
            raise Error("text needs `pip install 'refops[text]'`")
        with checking(f"context={context!r}"):
            if context is not None and operator.index(context) < 1:
                raise ValueError
        with checking(f"the model {path!r}"):
            description = _describe(Path(path))
            self._vocabulary = Vocabulary(description)
            self._sampling = Sampling(**{
                name: value for name, value in description.sampling.items()
                if value is not None})
        self._description = dataclasses.replace(description, tokenizer={})
        self.context = context or description.context
        self._decoder = Decoder(description.decoder, options)

    def tokenize(self, text: str) -> list[int]:
        """The tokens of a prompt for `generate`."""
        return self._description.start + self._vocabulary.encode(text)

    def generate(self, prompt: str | Sequence[int],
                 **settings: Any) -> Iterator[str]:
        """Goes on from a text, or from tokens.

        The settings are max_tokens, stop (a text or several), seed,
        temperature, top_k, top_p, min_p and repeat_penalty.
        """
        with checking("a prompt that is neither text nor tokens"):
            tokens = (self.tokenize(prompt) if isinstance(prompt, str)
                      else list(map(operator.index, prompt)))
        return self._answer(tokens, tokens[-8:], **settings)

    def chat(self, messages: Sequence[Mapping[str, Any]], *,
             variables: Mapping[str, Any] | None = None,
             **settings: Any) -> Iterator[str]:
        """Answers the last of the messages, each with a role and a content.

        The template also sees `variables`, such as tools or enable_thinking.
        """
        with checking("a conversation that is no list of roles and contents"):
            messages = [{"role": one["role"], **one} for one in messages]
            if not messages or not all("content" in one or "tool_calls" in one
                                       for one in messages):
                raise ValueError
        tokens = self._template.encode({**(variables or {}),
                                        "messages": messages})
        return self._answer(tokens, [], **settings)

    @functools.cached_property
    def _template(self) -> Template:
        return Template(self._description, self._vocabulary)

    def _answer(self, tokens: list[int], before: list[int], *,
                max_tokens: int | None = None, stop: Names = (),
                seed: int | None = None, **settings: Any) -> Iterator[str]:
        """Refuses at once, and not when the first text is asked for."""
        for name in settings.keys() - dataclasses.asdict(Sampling()).keys():
            raise InputError(f"there is no setting {name!r}")
        sampling = dataclasses.replace(self._sampling, **{
            name: value for name, value in settings.items()
            if value is not None})
        with checking(f"seed={seed!r}"):
            random = np.random.default_rng(seed)
        with checking(f"stop={stop!r}"):
            stops = [stop] if isinstance(stop, str) else list(stop or ())
            if not all(isinstance(one, str) and one for one in stops):
                raise ValueError
        if not tokens:
            raise InputError("the prompt is empty")
        self._check_room(tokens)
        with checking(f"max_tokens={max_tokens!r}"):
            new = itertools.islice(self._draw(tokens, sampling, random),
                                   max_tokens)
        return _until(self._vocabulary.stream(new, before), stops)

    def _check_room(self, tokens: list[int]) -> None:
        if self.context is not None and len(tokens) >= self.context:
            raise ContextFull(f"the context of {self.context} tokens is full: "
                              f"the text has {len(tokens)}")

    def _draw(self, tokens: list[int], sampling: Sampling,
              random: np.random.Generator) -> Iterator[int]:
        while True:
            self._check_room(tokens)
            token = sampling.choose(self._decoder.logits_after(tokens), tokens,
                                    random)
            if token in self._description.ends:
                return
            tokens.append(token)
            yield token
