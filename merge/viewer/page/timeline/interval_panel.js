// The panel's contents for an interval.
import { DataTable } from "#data_table.js";
import { element, swatch } from "#dom.js";
import { counted, formatMoment, formatShare, formatTime } from "#format.js";
import { Kind, KINDS } from "#lanes/kinds.js";

/** @import {Column} from "#contents.js" */
/** @import {Job, Rank} from "#lanes/job.js" */
/** @import {Shares, Statistics} from "#lanes/statistics.js" */
/** @import {Interval} from "#timeline/view.js" */

/** @type {Column[]} */
const COLUMNS = [
  { key: "total_ns", title: "time", unit: "nanos" },
  { key: "events", title: "events", unit: "plain" },
  { key: "longest_ns", title: "longest", unit: "nanos" },
  { key: "wait_ns", title: "waiting", unit: "nanos" },
  { key: "kind", title: "kind", unit: "plain" },
  { key: "name", title: "name", unit: "plain" },
];

/** @param {string} noun @param {Shares} shares @param {Statistics} statistics */
function sharesLine(noun, { lanes, times }, { from, to, isExact }) {
  const parts = times.map((time, kind) => {
    const share = time / lanes / (to - from);
    const text = isExact ? formatShare(share) : `about ${Math.round(100 * share)}%`;
    const { colour, title } = KINDS[kind];
    return time > 0 && element("span", { "data-key": colour }, swatch(colour), `${title} ${text}`);
  });
  const title = element("b", {}, lanes > 1 ? `Mean of ${counted(lanes, noun)}` : `One ${noun}`);
  return parts.some(Boolean) && element("div", { class: "legend" }, title, ...parts);
}

/** @param {Job} job @param {Statistics} statistics */
function tableOf(job, { totals }) {
  const rows = [...totals.values()].map(({ kind, name, count, time, waited, longest }) => {
    const canWait = kind === Kind.mpi || kind === Kind.nccl || kind === Kind.wait;
    return [time, count, longest, canWait ? waited : "", KINDS[kind].title, job.nameOf(name)];
  });
  const table = new DataTable(COLUMNS, rows, 50);
  table.order = { column: 0, sign: -1 };
  table.render();
  return rows.length > 0 ? table.root : element("p", { class: "note" }, "No event lies in it.");
}

/**
 * @param {Job} job @param {Interval} interval @param {Rank[]} ranks
 * @param {Statistics | string} statistics Or how far they have come.
 */
export function intervalPanel(job, { from, to }, ranks, statistics) {
  const who = ranks.length === 1 ? `rank ${ranks[0].number}` : counted(ranks.length, "rank");
  const lacking = ranks.filter((rank) => rank.caveat).length;
  const heading = element(
    "h2",
    {},
    `${formatTime(to - from)} on ${who}`,
    element("small", {}, `from ${formatMoment(from)} to ${formatMoment(to)}`),
    lacking > 0 && element("small", {}, `events are missing on ${counted(lacking, "rank")}`),
  );
  const note = (/** @type {string} */ text) => element("p", { class: "note" }, text);
  if (typeof statistics === "string")
    return element("div", { class: "statistics" }, heading, note(statistics));
  return element(
    "div",
    { class: "statistics" },
    heading,
    sharesLine("main thread", statistics.hosts, statistics),
    sharesLine("GPU row", statistics.gpus, statistics),
    statistics.isExact
      ? tableOf(job, statistics)
      : note(
          "This overview lacks the events at the interval's ends. tcmpi view gives exact figures by name.",
        ),
  );
}
