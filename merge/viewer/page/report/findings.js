import { recordsOf } from "#contents.js";
import { element, note } from "#dom.js";
import { capitalised, formatShare, formatTime } from "#format.js";
import { timelineLink } from "#location.js";
import { card } from "#report/card.js";

/** @import {Summary} from "#contents.js" */

/** @param {string} id */
const titleOf = (id) =>
  capitalised(id.replaceAll("_", " ")).replace(/gpu/i, "GPU").replace("cores", "Cores");

/** @param {Record<string, any>} finding @param {number} position @param {number} elapsed */
function findingItem(finding, position, elapsed) {
  const link = timelineLink({ finding: position });
  return element(
    "article",
    { class: "finding" },
    element(
      "div",
      { class: "gain" },
      element("strong", { "data-key": "gain_ns" }, formatTime(finding.gain_ns)),
      element("span", {}, `to gain, ${formatShare(finding.gain_ns / elapsed)} of the run`),
    ),
    element(
      "div",
      {},
      element("h3", {}, titleOf(finding.id)),
      element("p", { "data-key": "message" }, finding.message),
      element(
        "ul",
        {},
        ...finding.evidence.map((/** @type {string} */ line) => element("li", {}, line)),
      ),
      element("p", { class: "advice" }, element("b", {}, "Try: "), finding.advice),
    ),
    finding.example_rank !== null &&
      element("a", { class: "action", href: link }, "Show on the timeline"),
  );
}

/** @param {Summary} summary */
export function findingsCard(summary) {
  const [run] = recordsOf(summary, "run");
  const findings = recordsOf(summary, "findings");
  if (findings.length === 0) {
    const verdict = element("p", { class: "verdict", "data-key": "verdict" }, run.verdict);
    const isJudged = run.complete && recordsOf(summary, "efficiency")[0].parallel !== null;
    return card(
      "findings",
      "Findings",
      [],
      verdict,
      isJudged && note("None of the known faults was found."),
    );
  }
  // The verdict is the first finding, after any word on how few ranks were judged.
  const caveat = run.verdict.slice(0, Math.max(0, run.verdict.indexOf(findings[0].message)));
  const items = findings.map((finding, at) => findingItem(finding, at, run.elapsed_ns));
  return card("findings", "Findings", [], caveat && note(caveat), ...items);
}
