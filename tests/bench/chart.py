"""Draws panels of bars, each on a linear scale of its own."""

from xml.sax.saxutils import escape

WIDTH, LABELS, LONGEST, ROW = 720, 200, 390, 22


def draw(panels: dict[str, list[tuple[str, float, str]]]) -> str:
    """A bar is its label, its value, and that value as text."""
    parts, top = [], 8
    for title, bars in panels.items():
        if not bars:
            continue
        parts.append(f'<text x="10" y="{top + 16}" font-weight="bold">{escape(title)}</text>')
        top += ROW + 2
        largest = max(value for _, value, _ in bars)
        for label, value, text in bars:
            length = max(LONGEST * value / largest, 1)
            colour = "#1f8f5f" if label.startswith("kernpack") else "#a8b0ba"
            parts += [
                f'<text x="{LABELS - 8}" y="{top + 13}" text-anchor="end">{escape(label)}</text>',
                f'<rect x="{LABELS}" y="{top}" width="{length:.0f}" height="17" fill="{colour}"/>',
                f'<text x="{LABELS + length + 6:.0f}" y="{top + 13}">{escape(text)}</text>',
            ]
            top += ROW
        top += 8
    size = f'width="{WIDTH}" height="{top}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
