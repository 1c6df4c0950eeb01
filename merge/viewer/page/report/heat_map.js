import { recordsOf } from "#contents.js";
import { choice, element, note } from "#dom.js";
import { clamp, formatShare, formatTime, roundStep, tickFormat, UNAVAILABLE } from "#format.js";
import { timelineLink } from "#location.js";
import { card } from "#report/card.js";
import { axisLabel, chart, fillCell, showScale } from "#report/chart.js";
import { colour, css, onScale } from "#theme.js";

/** @import {HeatMap, Summary} from "#contents.js" */

const LEFT = 64;
const BOTTOM = 22;
const WHOLE = 1000;
// So that noise in an even run does not fill the scale.
const LEAST_REACH = 100;
const AGAINST_MEAN = ["below", "below-slightly", "even", "above-slightly", "above"];
const BUSY = ["scale-0", "scale-1", "scale-2", "scale-3"];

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

  /** The largest difference from a mean. */
  reach() {
    const { rows, mean } = this.map;
    const most = (/** @type {(number | null)[]} */ cells) =>
      Math.max(...cells.map((busy, at) => (busy === null ? 0 : Math.abs(busy - (mean[at] ?? 0)))));
    return Math.max(LEAST_REACH, ...rows.map((row) => most(row.cells)));
  }

  /** @param {CanvasRenderingContext2D} context @param {number} width @param {number} height */
  draw(context, width, height) {
    const { rows, mean } = this.map;
    const cell = { width: (width - LEFT) / mean.length, height: (height - BOTTOM) / rows.length };
    const reach = this.reach();
    const gap = cell.height > 8 ? 1 : 0;
    this.cell = cell;
    /** @type {Map<number, string>} */
    const styles = new Map();
    const styleOf = (/** @type {number} */ value) => {
      const share = this.againstMean ? 0.5 + value / reach / 2 : value / WHOLE;
      const style =
        styles.get(value) ?? css(onScale(this.againstMean ? AGAINST_MEAN : BUSY, share));
      styles.set(value, style);
      return style;
    };
    rows.forEach((row, line) => {
      const top = line * cell.height;
      row.cells.forEach((busy, step) => {
        const base = this.againstMean ? (mean[step] ?? 0) : 0;
        const style = busy === null ? colour("unrecorded") : styleOf(busy - base);
        const left = LEFT + step * cell.width;
        fillCell(context, style, left, top, left + cell.width, top + cell.height - gap);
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
    const points = `${Math.round(reach / 10)} points`;
    if (this.againstMean)
      showScale(this.scale, AGAINST_MEAN, `${points} less busy`, `${points} busier`);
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
    const { rows, mean, from, to } = this.map;
    const step = Math.floor((x - LEFT) / this.cell.width);
    const row = rows[Math.floor(y / this.cell.height)];
    if (!row || step < 0 || step >= mean.length) return null;
    const length = (to - from) / mean.length;
    const start = from + step * length;
    const rank = row.first + (row.busiest[step] ?? 0);
    const share = (/** @type {number | null} */ parts) =>
      parts === null ? UNAVAILABLE : formatShare(parts / WHOLE);
    const among = row.last > row.first ? `, the busiest of ${row.first} to ${row.last}` : "";
    return {
      title: `Rank ${rank}${among}`,
      /** @type {[string, string][]} */
      facts: [
        [this.map.basis === "gpu" ? "In kernels" : "In its own work", share(row.cells[step])],
        ["Mean of all ranks", share(mean[step])],
        ["During", `${formatTime(length)} from ${formatTime(start)}`],
      ],
      hint: "Click to see it on the timeline",
      link: timelineLink({
        from: Math.round(start - length),
        to: Math.round(start + 2 * length),
        rank,
      }),
    };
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
