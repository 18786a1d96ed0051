"""The real one's tools for transformers, where it is installed."""
import sys

from refops.ort import real as _real

__path__ += _real.folders("transformers")
# They import each other by their bare names.
sys.path += _real.folders("transformers")
