import { recordsOf } from "#contents.js";
import { choice, element, note } from "#dom.js";
import { clamp, roundStep, tickFormat } from "#format.js";
import { AGAINST_MEAN, BUSY, cellAt, coloursOf, reachOf } from "#heat.js";
import { timelineLink } from "#location.js";
import { card } from "#report/card.js";
import { axisLabel, chart, fillCell, showScale } from "#report/chart.js";
import { css } from "#theme.js";

/** @import {HeatMap, Summary} from "#contents.js" */

const LEFT = 64;
const BOTTOM = 22;

class HeatDrawing {
  /** @param {HeatMap} map @param {Element} scale */
  constructor(map, scale) {
    this.map = map;
    this.scale = scale;
    this.againstMean = true;
    this.cell = { width: 1, height: 1 };
  }

  height() {
    const rows = this.map.rows.length;
    return rows * clamp(Math.floor(300 / rows), 2, 22) + BOTTOM;
  }

  /** @param {CanvasRenderingContext2D} context @param {number} width @param {number} height */
  draw(context, width, height) {
    const { rows, mean } = this.map;
    const cell = { width: (width - LEFT) / mean.length, height: (height - BOTTOM) / rows.length };

    const gap = cell.height > 8 ? 1 : 0;
    this.cell = cell;
    const colours = coloursOf(this.map, this.againstMean);
    rows.forEach((row, line) => {
      const top = line * cell.height;
      colours[line].forEach((parts, step) => {
        const left = LEFT + step * cell.width;
        fillCell(context, css(parts), left, top, left + cell.width, top + cell.height - gap);
      });
      if (line % roundStep(18 / cell.height) === 0) {
        axisLabel(
          context,
          `rank ${row.first}`,
          LEFT - 8,
          Math.max(6, top + cell.height / 2),
          "right",
        );
      }
    });
    this.drawTimes(context, width, height);
    const reach = `${Math.round(100 * reachOf(this.map))}% of the time`;
    if (this.againstMean)
      showScale(this.scale, AGAINST_MEAN, `${reach} less than the mean`, `${reach} more`);
    else showScale(this.scale, BUSY, "idle", "busy throughout");
  }

  /** @param {CanvasRenderingContext2D} context @param {number} width @param {number} height */
  drawTimes(context, width, height) {
    const { from, to } = this.map;
    const perPixel = (to - from) / (width - LEFT);
    const step = roundStep(100 * perPixel);
    for (let time = Math.ceil(from / step) * step; time < to - 25 * perPixel; time += step) {
      axisLabel(
        context,
        tickFormat(to, step)(time),
        LEFT + (time - from) / perPixel,
        height - 8,
        "center",
      );
    }
  }

  /** @param {number} x @param {number} y */
  tipAt(x, y) {
    const { mean, from, to } = this.map;
    const time = from + ((x - LEFT) / this.cell.width / mean.length) * (to - from);
    const cell = cellAt(this.map, Math.floor(y / this.cell.height), time);
    if (!cell) return null;
    const { rank, start, length, tip } = cell;
    const link = timelineLink({
      from: Math.round(start - length),
      to: Math.round(start + 2 * length),
      rank,
    });
    return { ...tip, hint: "Click to see it on the timeline", link };
  }
}

/** @param {Summary} summary */
export function heatMapCard(summary) {
  const title = "Imbalance over time";
  const maps = summary.heatMaps;
  if (maps.length === 0) {
    const [run] = recordsOf(summary, "run");
    const why = run.summary ? "the totals of --summary do not give it" : "no rank's load is known";
    return card("heat-map", title, [], note(`Unavailable: ${why}.`));
  }
  const scale = element("div", { class: "legend" });
  const drawing = new HeatDrawing(maps[0], scale);
  const { root, redraw } = chart("How busy each rank is over time", drawing);
  /** @param {Partial<HeatDrawing>} change */
  const set = (change) => {
    Object.assign(drawing, change);
    redraw();
  };
  /** @type {[string, HeatMap][]} */
  const bases = maps.map((map) => [map.basis === "gpu" ? "Kernels" : "Host work", map]);
  /** @type {[string, boolean][]} */
  const measures = [
    ["Against the mean", true],
    ["Busy share", false],
  ];
  const inRow = maps[0].rows[0].last + 1;
  const hasHoles = maps.some((map) => map.rows.some((row) => row.cells.includes(null)));
  return card(
    "heat-map",
    title,
    [
      maps.length > 1 && choice("Work", bases, (map) => set({ map })),
      choice("Measure", measures, (againstMean) => set({ againstMean })),
    ],
    root,
    element(
      "div",
      { class: "card-foot" },
      scale,
      inRow > 1 && note(`Each cell is the busiest of ${inRow} ranks.`),
      hasHoles && note("Grey was not recorded."),
    ),
  );
}
