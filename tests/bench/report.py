"""The benchmark's results as a table, JSON and a chart."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from chart import draw

# Each bar of the chart has a label and a measure, and the rival whose figure it shows, if any.
PANELS = {
    "CPU time to build 2,592 kernels": [
        ("Plain templates (estimated)", "Build CPU, `FORMS lto`", "plain"),
        ("Hand-written JIT-LTO", "Build CPU, `FORMS lto`", "baseline"),
        ("kernpack", "Build CPU, default forms", ""),
    ],
    "Size of their code": [
        ("Plain templates (estimated)", "Package, `FORMS lto`", "plain"),
        ("Hand-written JIT-LTO", "Package, `FORMS lto`", "baseline"),
        ("kernpack", "Package, default forms", ""),
    ],
    "Time to run 20 of them": [
        ("Plain templates", "Kernel time, sum of 20 combinations", "plain"),
        ("kernpack", "Kernel time, sum of 20 combinations", ""),
    ],
    "Pause to link a kernel at its first use (templates have none)": [
        ("Hand-written JIT-LTO", "First use, LTO route", "baseline"),
        ("kernpack", "First use, LTO route", ""),
        ("JIT-LTO, in later runs", "First use in a new process, cached", "baseline"),
        ("kernpack, in later runs", "First use in a new process, cached", ""),
    ],
}


@dataclass
class Row:
    measure: str
    ours: float
    rival: str
    theirs: float | None
    unit: str
    target: str
    met: bool | None

    def is_of(self, measure: str, rival: str) -> bool:
        return self.measure == measure and self.rival.startswith(rival)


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
        self.rows.append(Row(measure, ours, rival, theirs, unit, target, met))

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

    def panels(self) -> dict[str, list[tuple[str, float, str]]]:
        """What PANELS asks for, as far as it was measured."""
        return {
            title: [
                (label, value, shown(value, row.unit))
                for label, measure, rival in bars
                for row in [each for each in self.rows if each.is_of(measure, rival)][:1]
                if (value := row.theirs if rival else row.ours)
            ]
            for title, bars in PANELS.items()
        }

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "performance.md").write_text(self.table())
        (folder / "performance.json").write_text(json.dumps(asdict(self), indent=2) + "\n")
        (folder / "performance.svg").write_text(draw(self.panels()))
