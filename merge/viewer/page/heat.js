// A heat map's colours and tips, for the report and for the timeline's row of all ranks.
import { formatShare, formatTime, UNAVAILABLE } from "#format.js";
import { onScale, rgb } from "#theme.js";

/** @import {HeatMap} from "#contents.js" */
/** @import {Rgb} from "#theme.js" */

const WHOLE = 1000;
// So that noise in an even run does not fill the scale.
const LEAST_REACH = 100;
export const AGAINST_MEAN = ["below", "below-slightly", "even", "above-slightly", "above"];
export const BUSY = ["scale-0", "scale-1", "scale-2", "scale-3"];

/** The largest difference from a mean, as a share. @param {HeatMap} map */
export function reachOf({ rows, mean }) {
  const most = (/** @type {(number | null)[]} */ cells) =>
    Math.max(...cells.map((busy, at) => (busy === null ? 0 : Math.abs(busy - (mean[at] ?? 0)))));
  return Math.max(LEAST_REACH, ...rows.map((row) => most(row.cells))) / WHOLE;
}

/** By row and step. @param {HeatMap} map @param {boolean} againstMean @returns {Rgb[][]} */
export function coloursOf(map, againstMean) {
  const reach = reachOf(map) * WHOLE;
  /** @type {Map<number, Rgb>} */
  const known = new Map();
  const colourOf = (/** @type {number | null} */ busy, /** @type {number} */ step) => {
    if (busy === null) return rgb("unrecorded");
    const value = busy - (againstMean ? (map.mean[step] ?? 0) : 0);
    const colour =
      known.get(value) ??
      (againstMean ? onScale(AGAINST_MEAN, 0.5 + value / reach / 2) : onScale(BUSY, value / WHOLE));
    known.set(value, colour);
    return colour;
  };
  return map.rows.map(({ cells }) => cells.map(colourOf));
}

/** @param {HeatMap} map @param {number} line @param {number} time */
export function cellAt({ rows, mean, from, to, basis }, line, time) {
  const length = (to - from) / mean.length;
  const step = Math.floor((time - from) / length);
  const row = rows[line];
  if (!row || step < 0 || step >= mean.length) return null;
  const start = from + step * length;
  const rank = row.first + (row.busiest[step] ?? 0);
  const share = (/** @type {number | null} */ parts) =>
    parts === null ? UNAVAILABLE : formatShare(parts / WHOLE);
  const among = row.last > row.first ? `, the busiest of ${row.first} to ${row.last}` : "";
  /** @type {[string, string][]} */
  const facts = [
    [basis === "gpu" ? "In kernels" : "In its own work", share(row.cells[step])],
    ["Mean of all ranks", share(mean[step])],
    ["During", `${formatTime(length)} from ${formatTime(start)}`],
  ];
  return { rank, start, length, tip: { title: `Rank ${rank}${among}`, facts } };
}
