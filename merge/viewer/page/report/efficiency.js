import { recordsOf, tableOf } from "#contents.js";
import { element, note } from "#dom.js";
import { capitalised, formatValue } from "#format.js";
import { card } from "#report/card.js";

/** @import {Summary} from "#contents.js" */
/** @typedef {{key: string, meaning: string, factors?: Factor[]}} Factor */

// POP takes an efficiency from here on to be acceptable.
const ACCEPTABLE = 0.8;

/** @type {Factor} */
const GPU_TREE = {
  key: "parallel",
  meaning: "share of the run in compute kernels",
  factors: [
    { key: "load_balance", meaning: "the mean GPU's kernel time ÷ the busiest's" },
    { key: "communication", meaning: "falls as copies and NCCL are not hidden" },
    { key: "orchestration", meaning: "falls as even the busiest GPU idles" },
  ],
};

/** @type {Factor} */
const HOST_TREE = {
  key: "parallel",
  meaning: "share of the run in the ranks' own work",
  factors: [
    { key: "load_balance", meaning: "the mean rank's work ÷ the busiest's" },
    {
      key: "communication",
      meaning: "the busiest rank's share of own work",
      factors: [
        { key: "serialisation", meaning: "falls as ranks wait for each other" },
        { key: "transfer", meaning: "falls as data takes time to move" },
      ],
    },
  ],
};

/** @param {Factor} factor @param {Record<string, any>} values @returns {HTMLElement} */
function branch({ key, meaning, factors }, values) {
  const value = values[key];
  const bar = element("span", { class: value < ACCEPTABLE ? "poor" : "good" });
  bar.style.width = `${100 * Math.min(1, value ?? 0)}%`;
  const title = key === "parallel" ? "Parallel efficiency" : capitalised(key.replace("_", " "));
  return element(
    "li",
    {},
    element(
      "div",
      { class: "factor" },
      element("span", {}, title, element("small", {}, meaning)),
      element("span", { class: value === null ? "" : "meter", "aria-hidden": true }, bar),
      element(
        "b",
        { "data-key": key, class: value === null ? "unavailable" : undefined },
        formatValue(value, "share"),
      ),
    ),
    factors && element("ul", {}, ...factors.map((inner) => branch(inner, values))),
  );
}

/** @param {Summary} summary @param {string} name @param {string} title @param {Factor} root */
function tree(summary, name, title, root) {
  const [values] = recordsOf(summary, name);
  return element(
    "div",
    { class: "tree", "data-table": name },
    element("h3", {}, title),
    values
      ? element("ul", {}, branch(root, values))
      : note(`Unavailable: ${tableOf(summary, name).whyEmpty}.`),
  );
}

/** @param {Summary} summary */
export function efficiencyCard(summary) {
  const gpu = tableOf(summary, "efficiency.gpu");
  return card(
    "efficiency",
    "Efficiency",
    [note("Each figure is the product of those below it.")],
    element(
      "div",
      { class: "trees" },
      (gpu.rows.length > 0 || tableOf(summary, "devices").allRows > 0) &&
        tree(summary, "efficiency.gpu", "GPUs", GPU_TREE),
      tree(summary, "efficiency.host", "Hosts", HOST_TREE),
    ),
  );
}
