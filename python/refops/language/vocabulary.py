"""Between text and tokens. The library never knows the control tokens, so no
text that it is given can become one."""
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from refops.errors import Error, checking
from refops.language.description import Description


def any_of(texts: Iterable[str]) -> str:
    """A pattern for the longest of them."""
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))
                    ) or "(?!)"


class Vocabulary:
    def __init__(self, description: Description) -> None:
        import tokenizers

        self.controls = description.controls
        self._control_ids = set(self.controls.values())
        source = description.tokenizer
        #: Tokens that are found in a text before it is cut into words.
        self.added = [one["content"] for one in source["added_tokens"]]
        model = dict(source["model"])
        if isinstance(model["vocab"], dict):
            # The library numbers added tokens anew unless the model has them.
            ids = {**model["vocab"], **self.controls,
                   **{one["content"]: one["id"]
                      for one in source["added_tokens"]}}
            model["vocab"] = {
                f"\0 {text}" if text in self.controls
                and text != model.get("unk_token") else text: number
                for text, number in ids.items()}
        try:
            built = tokenizers.Tokenizer.from_str(
                json.dumps(source | {"model": model}))
            # From version 1 on, it takes this step too.
            self._library: Any = getattr(built, "compile", lambda: built)()
        except Exception as error:  # It raises nothing narrower.
            raise Error(f"the tokenizer is not valid: {error}") from error

    def encode(self, text: str) -> list[int]:
        with checking("a text that is no Unicode string"):
            str.encode(text)
        return list(self._library.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: Iterable[int]) -> str:
        return str(self._library.decode(
            [token for token in tokens if token not in self._control_ids]))

    def stream(self, tokens: Iterable[int],
               before: Sequence[int]) -> Iterator[str]:
        """A character may take several tokens, and a token's text may depend
        on whether it is the first."""
        shown = list(before)
        waiting: list[int] = []

        def new_text() -> str:
            return self.decode(shown + waiting)[len(self.decode(shown)):]

        for token in tokens:
            waiting.append(token)
            text = new_text()
            if text and not text.endswith("\N{REPLACEMENT CHARACTER}"):
                yield text
                shown, waiting = waiting, []
        if text := new_text():
            yield text
