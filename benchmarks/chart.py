"""The README's chart: our speed beside the fastest peer's, shape by shape."""
from html import escape

WIDTH, LEFT, BARS, TOP, ROW = 760, 130, 450, 44, 26
OURS, THEIRS = "#1f6feb", "#a8b1bb"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {style}>{escape(words)}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return (f'<rect x="{x}" y="{y}" width="{width:.1f}" height="10" '
            f'fill="{colour}"/>')


def draw_chart(title: str, speeds: dict[str, tuple[float, float, str]],
               ratios: dict[str, float]) -> str:
    """`speeds` holds ours, the peer's and the peer's name."""
    scale = BARS / max(max(ours, its) for ours, its, _ in speeds.values())
    height = TOP + ROW * len(speeds) + 8
    right, small = 'text-anchor="end"', 'font-size="10"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" '
        f'height="{height}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 24, f"GFLOP/s: {title}", 'font-weight="bold"'),
        bar(380, 15, 10, OURS), text(395, 24, "RefOps"),
        bar(460, 15, 10, THEIRS), text(475, 24, "fastest peer"),
        text(WIDTH - 16, 24, "ratio", right),
    ]
    for index, (name, (ours, its, peer)) in enumerate(speeds.items()):
        y = TOP + ROW * index
        parts += [
            text(LEFT - 8, y + 14, name, right),
            bar(LEFT, y, ours * scale, OURS),
            text(LEFT + ours * scale + 4, y + 9, f"{ours:.0f}", small),
            bar(LEFT, y + 11, its * scale, THEIRS),
            text(LEFT + its * scale + 4, y + 20, f"{its:.0f} {peer}", small),
            text(WIDTH - 16, y + 14, f"{ratios[name]:.2f}x", right),
        ]
    return "\n".join([*parts, "</svg>\n"])
