// The time axis, under a bar that shows where the view lies in the run.
import { contextOf } from "#dom.js";
import { formatMoment, formatTime, roundStep, tickFormat } from "#format.js";
import { colour } from "#theme.js";

/** @import {View} from "#timeline/view.js" */

export const [MAP_HEIGHT, RULER_HEIGHT] = [14, 38];
const PIXELS_PER_TICK = 100;

/** Deep in a run, the ticks count from a round time, or they would be too long. @param {View} view */
function originOf({ from, span }) {
  const round = 10 ** Math.ceil(Math.log10(2 * span));
  return from > 200 * span ? Math.floor(from / round) * round : 0;
}

/** @param {HTMLCanvasElement} canvas @param {View} view @returns {string} What the ticks count from. */
export function drawRuler(canvas, view) {
  const { width, job, interval } = view;
  const context = contextOf(canvas, width, RULER_HEIGHT);
  context.clearRect(0, 0, width, RULER_HEIGHT);
  context.fillStyle = colour("line");
  context.fillRect(0, 5, width, 4);
  context.fillStyle = colour("accent");
  const thumb = Math.max(6, (width * view.span) / job.end);
  context.fillRect(Math.min(width - thumb, (width * view.from) / job.end), 3, thumb, 8);

  const origin = originOf(view);
  const step = roundStep((PIXELS_PER_TICK * view.span) / width);
  const format = tickFormat(view.to - origin, step);
  context.fillStyle = colour("muted");
  for (let time = Math.ceil(view.from / step) * step; time <= view.to; time += step) {
    const x = Math.round(view.xOf(time));
    context.fillRect(x, RULER_HEIGHT - 16, 1, 16);
    const text = `${origin > 0 ? "+" : ""}${format(time - origin)}`;
    if (x + 4 + context.measureText(text).width < width)
      context.fillText(text, x + 4, RULER_HEIGHT - 11);
  }
  if (interval && interval.to > view.from && interval.from < view.to) {
    const left = Math.max(0, view.xOf(interval.from));
    const right = Math.min(width, view.xOf(interval.to));
    context.fillStyle = colour("accent");
    context.fillRect(left, RULER_HEIGHT - 20, Math.max(1, right - left), 20);
    context.fillStyle = colour("card");
    context.textAlign = "center";
    const text = formatTime(interval.to - interval.from);
    if (right - left > 50) context.fillText(text, (left + right) / 2, RULER_HEIGHT - 10);
  }
  return origin > 0 ? `from ${formatMoment(origin)}` : "";
}
