"""From text to text, with a language model."""
from refops.language.model import ContextFull, LanguageModel

__all__ = ["ContextFull", "LanguageModel"]
