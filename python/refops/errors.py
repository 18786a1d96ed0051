"""What the package raises."""
import contextlib
from collections.abc import Iterator


class Error(Exception):
    """Any failure of RefOps."""


class InputError(Error, ValueError, TypeError):
    """A wrong name, type, shape or value, in a call or an option."""


@contextlib.contextmanager
def checking(what: str) -> Iterator[None]:
    """Lays Python's own complaints at the door of an argument."""
    try:
        yield
    except Error:
        raise
    except (TypeError, ValueError, KeyError, OverflowError) as error:
        raise InputError(f"{what} is not valid") from error
    except (OSError, MemoryError) as error:
        raise Error(f"{what}: {error}") from error
