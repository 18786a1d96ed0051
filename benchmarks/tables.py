"""Markdown tables that also read well in a terminal."""
from collections.abc import Iterable, Sequence
from statistics import geometric_mean, median


class Table:
    """Prints each row as it comes. The first column is a name."""

    def __init__(self, names: Sequence[str], *headings: str) -> None:
        self.widths = [max(len(name) for name in (headings[0], *names)),
                       *(max(len(heading), 6) for heading in headings[1:])]
        self.row(*headings)
        self.row("-" * self.widths[0],
                 *("-" * (width - 1) + ":" for width in self.widths[1:]))

    def row(self, name: str, *cells: str) -> None:
        padded = [cell.rjust(width)
                  for cell, width in zip(cells, self.widths[1:], strict=True)]
        print("|", " | ".join([name.ljust(self.widths[0]), *padded]), "|",
              flush=True)


def speedup(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """From times taken in the same rounds, so that drift cancels."""
    return median(their / our for our, their in zip(ours, theirs))


def fastest(times: dict[str, list[float]],
            rivals: Iterable[str]) -> tuple[float, str]:
    """RefOps's speedup over the fastest of the rivals, and its name."""
    return min((speedup(times["RefOps"], times[rival]), rival)
               for rival in rivals)


def summary(ratios: dict[str, float]) -> str:
    """The mean comes last, since one tiny case can move it a long way."""
    worst = min(ratios, key=ratios.__getitem__)
    return (f"median {median(ratios.values()):.2f}x, "
            f"worst {ratios[worst]:.2f}x ({worst}), "
            f"geometric mean {geometric_mean(ratios.values()):.2f}x")
