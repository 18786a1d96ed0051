"""lit takes an unknown feature for an absent one, and skips the test."""
import re
from pathlib import Path
from typing import Any

import lit.formats
import lit.Test

CONDITION = re.compile(
    r"\b(?:REQUIRES|UNSUPPORTED|XFAIL):(.*)|%if\s(.*?)(?:%\{|$)", re.MULTILINE)
FEATURE = re.compile(r"(?:[-+=.\w]|\{\{.+?\}\})+")


def pattern_of(feature: str) -> str:
    """What stands within {{ }} is a regular expression."""
    parts = re.split(r"\{\{(.+?)\}\}", feature)
    return "".join(f"(?:{part})" if index % 2 else re.escape(part)
                   for index, part in enumerate(parts))


class StrictTest(lit.formats.ShTest):
    """Fails a test that names a feature which no machine can have."""

    def execute(self, test: Any, lit_config: Any) -> Any:
        text = Path(test.getSourcePath()).read_text(errors="replace")
        for condition in CONDITION.findall(text):
            for feature in FEATURE.findall("".join(condition)):
                if not any(re.fullmatch(pattern_of(feature), known)
                           for known in test.config.possible_features):
                    # Unlike a failure, this is not excused by an XFAIL.
                    return lit.Test.Result(
                        lit.Test.UNRESOLVED,
                        f"lit.cfg.py never gives the feature '{feature}'")
        return super().execute(test, lit_config)
