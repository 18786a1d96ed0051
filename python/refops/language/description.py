"""What a language model's files say, beside its graph."""
import dataclasses
from pathlib import Path
from typing import Any


@dataclasses.dataclass(frozen=True)
class Description:
    decoder: Path
    #: As in a tokenizer.json, but without the control tokens.
    tokenizer: dict[str, Any]
    #: Their ids, by their text.
    controls: dict[str, int]
    #: The tokens that a text starts with, and those that end an answer.
    start: list[int]
    ends: set[int]
    template: str | None
    #: What a template knows as bos_token and eos_token.
    names: dict[str, str]
    #: The most tokens that it was made for, if it says.
    context: int | None
    #: The settings of Sampling that it recommends.
    sampling: dict[str, Any]


#: Files often name only the end of a text, and not that of a turn.
_ENDS = ("<|eot_id|>", "<|eom_id|>", "<|im_end|>", "<|end|>", "<end_of_turn>",
         "<|endoftext|>", "<|end_of_text|>", "</s>", "<eos>")


def usual_ends(controls: dict[str, int]) -> set[int]:
    return {controls[text] for text in _ENDS if text in controls}
