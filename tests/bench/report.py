"""The benchmark's results as a table, JSON and a chart."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from xml.sax.saxutils import escape


@dataclass
class Row:
    measure: str
    ours: float
    rival: str
    theirs: float | None
    unit: str
    target: str
    met: bool | None
    charted: bool


def shown(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 1000 else f"{value:.3g} {unit}".strip()


@dataclass
class Report:
    machine: str
    rows: list[Row] = field(default_factory=list)

    def add(
        self,
        measure: str,
        ours: float,
        unit: str,
        rival: str = "",
        theirs: float | None = None,
        *,
        times_less: float | None = None,
        at_most_times: float | None = None,
        under: float | None = None,
    ) -> None:
        target, met = "", None
        if times_less and theirs:
            target, met = f"{times_less:g}x less", theirs / ours >= times_less
        if at_most_times and theirs:
            target, met = f"at most {at_most_times:g}x", ours / theirs <= at_most_times
        if under:
            target, met = f"under {shown(under, unit)}", ours < under
        self.rows.append(Row(measure, ours, rival, theirs, unit, target, met, rival == "baseline"))

    def table(self) -> str:
        lines = [
            self.machine,
            "",
            "| Measure | kernpack | Compared with | Ratio | Target |",
            "|---|---|---|---|---|",
        ]
        for row in self.rows:
            other = ratio = ""
            if row.theirs:
                other = f"{row.rival}: {shown(row.theirs, row.unit)}"
                gain = row.theirs / row.ours
                ratio = f"{gain:.1f}x less" if gain > 1.5 else f"{1 / gain:.2f}x"
            verdict = (
                "" if row.met is None else f"{row.target}: {'met' if row.met else '**missed**'}"
            )
            lines.append(
                f"| {row.measure} | {shown(row.ours, row.unit)} | {other} | {ratio} | {verdict} |"
            )
        return "\n".join(lines) + "\n"

    def chart(self) -> str:
        gains = [
            (row.measure.replace("`", ""), row.theirs / row.ours)
            for row in self.rows
            if row.charted and row.theirs
        ]
        height, axis = 60 + 26 * len(gains), 400
        parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" font-family="sans-serif" font-size="13">',
            '<rect width="100%" height="100%" fill="white"/>',
            '<text x="10" y="22" font-weight="bold">The baseline\'s cost divided by kernpack\'s (log scale; longer is better)</text>',
        ]
        for i, (measure, gain) in enumerate(gains):
            top, length = 42 + 26 * i, 120 * math.log10(gain)
            parts += [
                f'<text x="10" y="{top + 14}">{escape(measure)}</text>',
                f'<rect x="{axis + min(length, 0):.0f}" y="{top}" width="{abs(length):.0f}" height="18" fill="{"#2a7" if gain >= 1 else "#c63"}"/>',
                f'<text x="{axis + max(length, 0) + 6:.0f}" y="{top + 14}">{gain:.3g}x</text>',
            ]
        parts.append(f'<path d="M{axis} 36V{height - 14}" stroke="black"/></svg>')
        return "\n".join(parts) + "\n"

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "performance.md").write_text(self.table())
        (folder / "performance.json").write_text(json.dumps(asdict(self), indent=2) + "\n")
        (folder / "performance.svg").write_text(self.chart())
