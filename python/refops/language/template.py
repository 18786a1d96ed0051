"""Lays a conversation out by the model's own template.

Only the template may write a control token. In the messages, each character
that could start one is another for as long as the template runs.
"""
import datetime
import itertools
import json
import re
from collections.abc import Mapping
from typing import Any, NoReturn

from refops.errors import Error, InputError, checking
from refops.language.description import Description
from refops.language.vocabulary import Vocabulary, any_of

_PRIVATE_CHARACTERS = range(0xF0000, 0x10FFFE)


def _refuse(reason: str) -> NoReturn:
    raise InputError(f"the model's template refuses these messages: {reason}")


def _now(form: str) -> str:
    return datetime.datetime.now().strftime(form)


def _as_json(value: Any, ensure_ascii: bool = False, **how: Any) -> str:
    """Jinja's own filter escapes HTML."""
    return json.dumps(value, ensure_ascii=ensure_ascii, default=dict, **how)


class Template:
    def __init__(self, description: Description,
                 vocabulary: Vocabulary) -> None:
        import jinja2.sandbox

        if not description.template:
            raise Error("the model has no chat template; use generate")
        self._description = description
        self._vocabulary = vocabulary
        self._controls = re.compile(f"({any_of(vocabulary.controls)})")
        self._firsts = {text[0] for text in vocabulary.controls}
        # Templates look for such tokens as </think> in the messages.
        harmless = [text for text in vocabulary.added if not any(
            control.startswith(text) or control in text
            for control in vocabulary.controls if text[0] in self._firsts)]
        self._risks = re.compile(
            f"(?!{any_of(harmless)})(?:{any_of(self._firsts)})")
        environment = jinja2.sandbox.ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True,
            extensions=["jinja2.ext.loopcontrols"])
        environment.filters["tojson"] = _as_json
        environment.globals |= {"raise_exception": _refuse,
                                "strftime_now": _now}
        try:
            self._template = environment.from_string(re.sub(
                r"(\{%-? *)(end)?generation( *-?%\})",
                lambda tag: tag[1] + ("endif" if tag[2] else "if true")
                + tag[3], description.template))
        except (jinja2.TemplateError, TypeError, RecursionError) as error:
            raise Error(f"the chat template is not valid: {error}") from error

    def encode(self, variables: Mapping[str, Any]) -> list[int]:
        with checking("a message that is no plain data"):
            plain = _as_json(variables)
        taken = set(plain + str(self._description.template))
        spare = itertools.filterfalse(taken.__contains__,
                                      map(chr, _PRIVATE_CHARACTERS))
        hidden = dict(zip(self._firsts, spare))

        def hide(value: Any) -> Any:
            if isinstance(value, str):
                return self._risks.sub(lambda found: hidden[found[0]], value)
            if isinstance(value, dict):
                return {hide(key): hide(each) for key, each in value.items()}
            return list(map(hide, value)) if isinstance(value, list) else value

        usual = dict(self._description.names, add_generation_prompt=True)
        try:
            text = self._template.render(usual | hide(json.loads(plain)))
        except Error:
            raise
        except Exception as error:  # A template is a program.
            raise Error(f"the chat template fails: {error}") from error
        back = {ord(other): first for first, other in hidden.items()}
        tokens = []
        for number, part in enumerate(self._controls.split(text)):
            tokens += ([self._vocabulary.controls[part]] if number % 2
                       else self._vocabulary.encode(part.translate(back)))
        start = self._description.start
        return tokens if tokens[:len(start)] == start else start + tokens
