// The zooms and pans that are timed.
import { timeInput } from "./stopwatch.js";

/** @import {Page} from "playwright-core" */
/** @typedef {{ranks: number, elapsed_ns: number}} Truth */

const RANKS_IN_NODE = 8;
const CLOSEST_NS = 20_000;
const JUMPS = 40;

/** @param {number} count @param {number} step @param {string} prefix */
const ids = (count, step, prefix) =>
  Array.from({ length: Math.ceil(count / step) }, (_, at) => `${prefix}${at * step}`);

/** The rows that are toggled in a run of over 128 ranks, and about their height.
 * @param {Truth} truth @returns {Record<string, {toggled: string[], height: number}>} */
export function foldings({ ranks }) {
  const nodes = ids(ranks, RANKS_IN_NODE, "n");
  return {
    "nodes folded": { toggled: [], height: 4 * ranks },
    "ranks folded": { toggled: nodes, height: 40 * ranks },
    "all unfolded": { toggled: [...nodes, ...ids(ranks, 1, "r")], height: 96 * ranks },
  };
}

/** From the whole run down to single events and back, with a pan at each step.
 * @param {Page} page @param {Truth} truth */
export async function timeZoomsAndPans(page, truth) {
  const steps = Math.ceil(Math.log2(truth.elapsed_ns / CLOSEST_NS));
  const times = [];
  for (const key of "wdd".repeat(steps) + "saa".repeat(steps)) {
    times.push(await timeInput(page, () => page.keyboard.press(key)));
  }
  return times;
}

/** To any time, zoom and rank, of which nothing is loaded yet.
 * @param {Page} page @param {Truth} truth @param {{toggled: string[], height: number}} folding */
export async function timeJumps(page, truth, { toggled, height }) {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const times = [];
  for (let jump = 0; jump < JUMPS; jump++) {
    const span = CLOSEST_NS * (truth.elapsed_ns / CLOSEST_NS) ** random();
    const from = random() * (truth.elapsed_ns - span);
    const hash = `#timeline&from=${from}&to=${from + span}&y=${random() * height}&toggled=${toggled}`;
    times.push(await timeInput(page, () => page.evaluate((to) => (location.hash = to), hash)));
  }
  return times;
}
