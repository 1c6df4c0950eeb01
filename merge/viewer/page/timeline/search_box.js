import { button, element, fill } from "#dom.js";
import { shortened } from "#format.js";
import { filterFor, findNext } from "#lanes/search.js";

/** @import {Timeline} from "#timeline/timeline.js" */

const [MOST_SUGGESTIONS, LONGEST_SUGGESTION] = [12, 120];

const RANK = /^\s*rank\s*(\d+)\s*$/i;

/** Typing dims what does not match, and Enter goes from one match to the next. */
export class SearchBox {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.searching = new AbortController();
    this.input = element("input", {
      type: "search",
      list: "event-names",
      placeholder: "Search calls, kernels, ranges, or “rank 5”",
      "aria-label": "Search events",
    });
    this.suggestions = element("datalist", { id: "event-names" });
    this.outcome = element("span", { class: "note", role: "status" });
    this.root = element(
      "div",
      { class: "search" },
      this.input,
      this.suggestions,
      element(
        "div",
        { class: "choice" },
        button("‹", () => this.go(-1), { "aria-label": "Previous match", title: "Previous match" }),
        button("›", () => this.go(1), { "aria-label": "Next match", title: "Next match" }),
      ),
      this.outcome,
    );
    this.input.addEventListener("input", () => {
      this.setQuery(this.input.value);
      timeline.update();
    });
    this.input.addEventListener("keydown", ({ key, shiftKey }) => {
      if (key === "Enter") this.go(shiftKey ? -1 : 1);
      if (key === "Escape") timeline.stage.focus();
    });
  }

  /** @param {string} query */
  setQuery(query) {
    const { view } = this.timeline;
    this.searching.abort();
    this.input.value = view.query = query;
    const filter = (view.filter =
      query.trim() && !RANK.test(query) ? filterFor(view.job, query.trim()) : null);
    const names = view.job.eventNames
      .filter((name) => filter?.passes(name))
      .slice(0, MOST_SUGGESTIONS);
    const options = names.map((name) =>
      element("option", { value: name.slice(0, LONGEST_SUGGESTION) }),
    );
    fill(this.suggestions, ...options);
    fill(this.outcome);
  }

  /** @param {number} way */
  go(way) {
    const { timeline } = this;
    const { view, events } = timeline;
    const { filter, selected } = view;
    const rank = RANK.exec(view.query);
    if (rank) timeline.selection.showRank(Number(rank[1]));
    if (!filter) return;
    this.searching.abort();
    const { signal } = (this.searching = new AbortController());
    const inSight = view.layout.lines[view.layout.positionAt(view.top)].row.ranks[0];
    const after = selected
      ? { rank: selected.lane.rank, time: selected.start }
      : { rank: inSight.number, time: way > 0 ? view.from - 1 : view.to };
    timeline.run(async () => {
      fill(this.outcome, "Searching…");
      const found = await findNext(events, filter, after, way, signal);
      signal.throwIfAborted();
      const where = view.job.isOverview ? " in this overview; tcmpi view has all events" : "";
      fill(this.outcome, !found && `No “${shortened(view.query, 30)}”${where}`);
      if (found) await timeline.selection.goTo(found);
    });
  }
}
