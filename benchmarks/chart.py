"""The docs' charts: a bar for each case's ratio, against a line at 1x."""
from collections.abc import Collection
from html import escape
from math import ceil, log

# In pixels. LETTER is a little more than the font's average width.
BARS, TOP, ROW, LETTER, MARGIN = 340, 56, 20, 7, 12
# From the end of the bars. The gap holds the longest bar's label.
OUR_COLUMN, ITS_COLUMN, PEER_COLUMN, END = 115, 175, 185, 285
FASTER, SLOWER, GRID, INK = "#1f6feb", "#d1782a", "#d8dee4", "#24292f"
RIGHT, MIDDLE = 'text-anchor="end"', 'text-anchor="middle"'
BOLD = 'font-weight="bold"'
# Beyond this, a linear axis leaves too little room to tell 1x from 1.1x.
LARGEST_LINEAR = 5

# For each case: our speed or time, the peer's, and the peer's name.
Figures = dict[str, tuple[float, float, str]]


class Axis:
    """Bars start at `base`: 0, or 1 on a log axis, which has no 0."""

    def __init__(self, left: float, ratios: Collection[float]) -> None:
        self.left, self.high = left, max(1, *ratios)
        self.is_log = self.high > LARGEST_LINEAR
        if self.is_log:
            self.low, self.base = min(1, *ratios), 1
            marks = (step * 10.0 ** power
                     for power in range(-3, 6) for step in (1, 3))
            self.ticks = [x for x in marks if self.low <= x <= self.high]
        else:
            self.ticks = [half / 2 for half in range(ceil(2 * self.high) + 1)]
            self.low, self.high, self.base = 0, self.ticks[-1], 0

    def x(self, ratio: float) -> float:
        share = (log(ratio / self.low, self.high / self.low) if self.is_log
                 else ratio / self.high)
        return self.left + BARS * share


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return (f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" '
            f'height="{height}" fill="{colour}"/>')


def number(value: float) -> str:
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}"


def draw_chart(title: str, figures: Figures, ratios: dict[str, float],
               unit: str = "GFLOP/s") -> str:
    left = 2 * MARGIN + LETTER * max(map(len, ratios))
    right, bottom = left + BARS, TOP + ROW * len(ratios)
    axis = Axis(left, ratios.values())

    def columns(y: int, ours: str, its: str, peer: str) -> list[str]:
        return [text(right + OUR_COLUMN, y, ours, RIGHT),
                text(right + ITS_COLUMN, y, its, RIGHT),
                text(right + PEER_COLUMN, y, peer)]

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{right + END}" '
        f'height="{bottom + 28}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(MARGIN, 24, title, BOLD),
        text(left, TOP - 8, "the peer's time over RefOps's"
             + ", on a log axis" * axis.is_log),
        text(right + ITS_COLUMN, 30, unit, RIGHT),
        *columns(TOP - 8, "RefOps", "peer", ""),
    ]
    for tick in axis.ticks:
        parts += [box(axis.x(tick) - 0.5, TOP, 1, bottom - TOP, GRID),
                  text(axis.x(tick), bottom + 16, f"{tick:g}x", MIDDLE)]
    for index, (name, ratio) in enumerate(ratios.items()):
        y = TOP + ROW * index
        start, end = sorted([axis.x(axis.base), axis.x(ratio)])
        colour = SLOWER if ratio < 1 else FASTER
        ours, its, peer = figures[name]
        parts += [
            text(left - MARGIN, y + 14, name, RIGHT),
            box(start, y + 4, end - start, 12, colour),
            text(max(end, axis.x(1)) + 5, y + 14, f"{number(ratio)}x"),
            *columns(y + 14, number(ours), number(its), peer),
        ]
    parts.append(box(axis.x(1) - 0.5, TOP, 1, bottom - TOP, INK))
    return "\n".join([*parts, "</svg>\n"])
