import { END, NUMBER, START, STRIDE } from "#lanes/page.js";

/** @import {Page} from "#lanes/page.js" */

/**
 * Calls `visit` for each value of a counter's page, and for each bin with its extremes.
 * @param {Page} page
 * @param {(start: number, end: number, lowest: number, highest: number) => void} visit
 */
export function forEachStep({ body: { marks, channels }, firstBin, binWidth }, visit) {
  const [highest, lowest] = channels;
  highest?.values.forEach((value, bin) => {
    const start = firstBin + bin * binWidth;
    if (value > 0) visit(start, start + binWidth, lowest.values[bin] - 1, value - 1);
  });
  for (let at = 0; at < marks.length; at += STRIDE) {
    visit(marks[at + START], marks[at + END], marks[at + NUMBER], marks[at + NUMBER]);
  }
}

/** Nothing where there is no value. @param {Page[]} pages @param {number} from @param {number} to */
export function extremesOf(pages, from, to) {
  let [least, most] = [Infinity, -1];
  for (const page of pages) {
    forEachStep(page, (start, end, lowest, highest) => {
      if (start > to || end < from) return;
      [least, most] = [Math.min(least, lowest), Math.max(most, highest)];
    });
  }
  return most < 0 ? null : { least, most };
}
