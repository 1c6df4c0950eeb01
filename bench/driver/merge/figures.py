"""The results, as Markdown and as JSON."""

import math
from dataclasses import dataclass
from statistics import median

from ..tables import markdown


@dataclass(frozen=True)
class Figure:
    label: str
    samples: list[float]
    decimals: int = 2
    least: float = -math.inf
    most: float = math.inf

    @property
    def target(self) -> str | None:
        if math.isfinite(self.least):
            return f"≥ {self.least:g}"
        return f"≤ {self.most:g}" if math.isfinite(self.most) else None

    @property
    def met(self) -> bool | None:
        return self.least <= median(self.samples) <= self.most if self.target else None

    def cells(self) -> list[str]:
        spread = (max(self.samples) - min(self.samples)) / 2
        figure = f"{median(self.samples):.{self.decimals}f} ±{spread:.{self.decimals}f}"
        verdict = {None: "-", True: "met", False: "missed"}[self.met]
        return [self.label, figure, self.target or "-", verdict]


@dataclass(frozen=True)
class Result:
    title: str
    note: str
    figures: list[Figure]

    def as_markdown(self) -> str:
        body = [figure.cells() for figure in self.figures]
        return markdown(self.title, self.note, ["", "figure", "target", "result"], body)

    def as_json(self) -> dict[str, object]:
        rows = [
            {"label": one.label, "samples": one.samples, "target": one.target, "met": one.met}
            for one in self.figures
        ]
        return {"title": self.title, "note": self.note, "rows": rows}
