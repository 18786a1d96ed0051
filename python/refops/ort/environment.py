"""What ONNX Runtime has for a whole process."""
import os
from typing import Any

from refops import _core

CPU = "CPUExecutionProvider"
#: In the environment, so that it holds for child processes.
FALLBACK = "REFOPS_FALLBACK"

seed: int | None = None


def falls_back() -> bool:
    return os.environ.get(FALLBACK) == "1"


def set_seed(value: int) -> None:
    """For sessions from here on. The numbers are not ONNX Runtime's."""
    global seed
    seed = value % 2**64


def get_available_providers() -> list[str]:
    return [CPU]


def get_device() -> str:
    return "CPU"


def get_build_info() -> str:
    return f"ORT Build Info: RefOps {_core.version} stands in"


def ignore(*arguments: Any, **named: Any) -> None:
    """RefOps has no log, telemetry, GPU libraries or arenas to set up."""


class Ignored:
    """What only describes an arena or its memory."""
    __init__ = ignore
