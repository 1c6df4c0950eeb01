import { recordsOf, tableOf } from "#contents.js";
import { choice, element, fill, legend, note } from "#dom.js";
import { clamp, counted, formatValue, roundStep, tickFormat } from "#format.js";
import { timelineLink } from "#location.js";
import { card } from "#report/card.js";
import { axisLabel, chart, fillCell } from "#report/chart.js";
import { colour } from "#theme.js";

/** @import {Summary} from "#contents.js" */
/** @typedef {{key: string, title: string, colour: string}[]} Stack From the bottom. */
/** @typedef {Record<string, any>} Rank */

const [LEFT, TOP, BOTTOM, HEIGHT] = [64, 8, 22, 220];
const WIDEST_BAR = 56;

/** @type {[string, Stack][]} */
const STACKS = [
  ["Kernels", [{ key: "kernel_ns", title: "Compute kernels", colour: "kernel" }]],
  [
    "Host time",
    [
      { key: "useful_ns", title: "Own work", colour: "range" },
      { key: "cuda_blocked_ns", title: "Blocked on the GPU", colour: "cuda" },
      { key: "mpi_ns", title: "MPI", colour: "mpi" },
      { key: "stall_ns", title: "Held up by tcmpi", colour: "nccl" },
      { key: "paused_ns", title: "Paused", colour: "copy" },
    ],
  ],
  ["Waits", [{ key: "wait_ns", title: "Waiting for other ranks", colour: "wait" }]],
  ["Critical path", [{ key: "critical_path_ns", title: "On the critical path", colour: "path" }]],
];

class BarDrawing {
  /** @param {Rank[]} ranks @param {Stack} stack */
  constructor(ranks, stack) {
    this.ranks = ranks;
    this.stack = stack;
    /** @type {Rank[]} */
    this.shown = [];
    this.slot = 1;
    this.key = element("div", { class: "card-foot" });
  }

  height = () => HEIGHT;

  /** Where ranks must share a bar it shows the highest, which a mean would hide.
   * @param {number} bars @returns {number} How many share one. */
  chooseRanks(bars) {
    const each = Math.ceil(this.ranks.length / bars);
    const base = (/** @type {Rank} */ rank) => rank[this.stack[0].key] ?? -1;
    this.shown = [];
    for (let first = 0; first < this.ranks.length; first += each) {
      const group = this.ranks.slice(first, first + each);
      this.shown.push(group.reduce((best, rank) => (base(rank) > base(best) ? rank : best)));
    }
    return each;
  }

  /** @param {CanvasRenderingContext2D} context @param {number} width */
  draw(context, width) {
    const each = this.chooseRanks(Math.max(1, Math.floor((width - LEFT) / 2)));
    this.slot = (width - LEFT) / this.shown.length;
    const total = (/** @type {Rank} */ rank) =>
      this.stack.reduce((sum, { key }) => sum + (rank[key] ?? 0), 0);
    const most = Math.max(1, ...this.shown.map(total));
    const yOf = (/** @type {number} */ time) =>
      HEIGHT - BOTTOM - (time / most) * (HEIGHT - BOTTOM - TOP);
    for (let time = 0; time <= most; time += roundStep(most / 5)) {
      fillCell(context, colour("line"), LEFT, yOf(time), width, yOf(time) + 1);
      axisLabel(context, tickFormat(most, roundStep(most / 5))(time), LEFT - 8, yOf(time), "right");
    }
    const bar = this.slot < 5 ? this.slot : Math.min(WIDEST_BAR, 0.75 * this.slot);
    this.shown.forEach((rank, at) => {
      const middle = LEFT + (at + 0.5) * this.slot;
      const [left, right] = [middle - bar / 2, middle + bar / 2];
      if (rank[this.stack[0].key] === null) {
        fillCell(context, colour("work"), left, yOf(most), right, yOf(0));
      }
      let sum = 0;
      for (const part of this.stack) {
        const below = sum;
        sum += rank[part.key] ?? 0;
        fillCell(context, colour(part.colour), left, yOf(sum), right, yOf(below));
      }
      if (at % roundStep(56 / this.slot) === 0 && middle < width - 16) {
        const text = `${this.slot > 56 ? "rank " : ""}${this.ranks[at * each].rank}`;
        axisLabel(context, text, middle, HEIGHT - 8, "center");
      }
    });
    this.explain(each);
  }

  /** @param {number} each */
  explain(each) {
    /** @type {[string, string][]} */
    const entries = this.stack
      .filter(({ key }) => this.ranks.some((rank) => rank[key]))
      .map((part) => [part.colour, part.title]);
    if (this.shown.some((rank) => rank[this.stack[0].key] === null)) {
      entries.push(["work", "Unavailable"]);
    }
    fill(this.key, legend(entries), each > 1 && note(`Each bar is the highest of ${each} ranks.`));
  }

  /** @param {number} x */
  tipAt(x) {
    if (x < LEFT) return null;
    const rank = this.shown[clamp(Math.floor((x - LEFT) / this.slot), 0, this.shown.length - 1)];
    return {
      title: `Rank ${rank.rank}${rank.host ? ` on ${rank.host}` : ""}`,
      /** @type {[string, string][]} */
      facts: this.stack.map(({ key, title }) => [title, formatValue(rank[key], "nanos")]),
      hint: "Click to see it on the timeline",
      link: timelineLink({ rank: rank.rank }),
    };
  }
}

/** @param {Summary} summary */
export function rankBarsCard(summary) {
  const title = "Time by rank";
  const ranks = recordsOf(summary, "ranks").sort((one, other) => one.rank - other.rank);
  const stacks = STACKS.filter(([, stack]) =>
    stack.some(({ key }) => ranks.some((one) => one[key])),
  );
  if (stacks.length === 0) return card("rank-bars", title, [], note("Unavailable for this run."));
  const drawing = new BarDrawing(ranks, stacks[0][1]);
  const { root, redraw } = chart("The times of the table Ranks", drawing);
  const choose = (/** @type {Stack} */ stack) => {
    drawing.stack = stack;
    redraw();
  };
  const all = tableOf(summary, "ranks").allRows;
  return card(
    "rank-bars",
    title,
    [choice("Time", stacks, choose)],
    root,
    drawing.key,
    all > ranks.length && note(`This shows ${counted(ranks.length, "rank")} out of ${all}.`),
  );
}
