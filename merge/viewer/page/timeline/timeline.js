// The timeline's elements, and the loop that loads what the view needs and draws it.
import { button, element, fill, note } from "#dom.js";
import { formatTime } from "#format.js";
import { Events } from "#lanes/events.js";
import { Kind, Role } from "#lanes/kinds.js";
import { eventOfExample, relationsOf } from "#lanes/relations.js";
import { gatherStatistics } from "#lanes/statistics.js";
import { LinkKeeper } from "#location.js";
import { onThemeChange } from "#theme.js";
import { detailsOf } from "#timeline/details.js";
import { intervalPanel } from "#timeline/interval_panel.js";
import { listenToKeys } from "#timeline/keys.js";
import { Painter } from "#timeline/painter.js";
import { listenToPointer } from "#timeline/pointer.js";
import { RowLabels } from "#timeline/row_labels.js";
import { drawRuler } from "#timeline/ruler.js";
import { Scene } from "#timeline/scene.js";
import { SearchBox } from "#timeline/search_box.js";
import { helpDialog, legendOf, toolbar } from "#timeline/toolbar.js";
import { numbersIn, View } from "#timeline/view.js";
import { hideTip } from "#tooltip.js";

/** @import {TimelineEvent} from "#lanes/events.js" */
/** @import {Job} from "#lanes/job.js" */
/** @import {PageStore} from "#lanes/store.js" */
/** @import {Interval} from "#timeline/view.js" */

// Pages mostly come sooner, and a coarse picture in between would only hold the sharp one up.
const COARSE_DELAY = 50;
const ROOM_BELOW_RANK = 180;

export class Timeline {
  /** @param {Job} job @param {PageStore} store @param {(link: string) => void} onLink */
  constructor(job, store, onLink) {
    this.store = store;
    this.link = new LinkKeeper(onLink);
    this.view = new View(job);
    this.events = new Events(job, store);
    /** @type {Scene | null} */
    this.scene = null;
    /** @type {number | null} */
    this.pointerX = null;
    this.frameRequest = 0;
    this.coarseTimer = 0;

    this.isLoading = false;
    this.tasks = 0;
    this.failure = "";
    this.panelWork = new AbortController();

    this.canvas = element("canvas", { class: "lanes", "aria-hidden": true });
    this.ruler = element("canvas", { "aria-hidden": true });
    this.origin = element("span", { class: "note" });
    this.labels = new RowLabels();
    this.painter = new Painter(this.canvas);
    this.search = new SearchBox(this);
    this.help = helpDialog();
    this.toolbar = toolbar(this);
    this.status = element("span", { class: "note", role: "status" });
    this.inSight = element("div", { class: "in-sight" }, this.labels.root, this.canvas);
    this.rows = element("div", {}, this.inSight);
    this.stage = element(
      "div",
      { class: "stage", role: "tree", tabindex: 0, "aria-label": "Timeline" },
      this.rows,
    );
    this.panelBody = element("div", { "aria-live": "polite" });
    const close = button("×", () => this.closePanel(), { class: "close", "aria-label": "Close" });
    this.panel = element("aside", { class: "panel", hidden: "" }, close, this.panelBody);
    this.root = element(
      "main",
      { class: "timeline", "aria-busy": true },
      this.toolbar.root,
      element("div", { class: "ruler" }, this.origin, this.ruler),
      this.stage,
      this.panel,
      element("footer", {}, legendOf(job), this.status),
      this.help,
    );
    this.listen();
  }

  listen() {
    listenToPointer(this);
    listenToKeys(this);
    onThemeChange(() => this.update());
    new ResizeObserver(() => this.update()).observe(this.stage);
    this.stage.addEventListener("scroll", () => {
      if (this.root.hidden || Math.abs(this.stage.scrollTop - this.view.top) < 1) return;
      this.view.scrollTo(this.stage.scrollTop);
      this.update();
    });
  }

  measure() {
    this.view.width = Math.max(1, this.stage.clientWidth - this.labels.root.offsetWidth);
    this.view.height = Math.max(1, this.stage.clientHeight);
  }

  /** Call it after any change to the view. */
  update() {
    if (this.root.hidden || !this.root.isConnected) return;
    hideTip();
    this.measure();
    this.view.scrollTo(this.view.top);
    this.root.ariaBusy = "true";
    this.scene = new Scene(this.view, this.store);
    const { wishes } = this.scene.picture;
    if (wishes.length === 0) return this.requestFrame();
    this.coarseTimer ||= setTimeout(() => this.requestFrame(), COARSE_DELAY);
    if (this.isLoading) return;
    // One request at a time, so that a quick zoom skips the views on its way.
    this.isLoading = true;
    this.store
      .fulfil(wishes)
      .finally(() => (this.isLoading = false))
      .then(
        () => {
          this.failure = "";
          this.update();
        },
        (error) => this.fail(error),
      );
  }

  requestFrame() {
    this.frameRequest ||= requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { view, scene } = this;
    clearTimeout(this.coarseTimer);
    this.frameRequest = this.coarseTimer = 0;
    if (!scene || this.root.hidden) return;
    this.rows.style.height = `${Math.max(view.layout.height, view.height)}px`;
    this.inSight.style.height = `${view.height}px`;
    if (Math.abs(this.stage.scrollTop - view.top) >= 1) this.stage.scrollTop = view.top;
    this.stage.setAttribute("aria-activedescendant", `row-${view.focusedRow}`);
    this.labels.show(view, scene.lines);
    Object.assign(this.canvas.dataset, this.painter.paint(scene));
    fill(this.origin, drawRuler(this.ruler, view));
    this.status.classList.toggle("failure", this.failure !== "");
    const status = this.failure || this.statusOf(scene);
    if (status !== this.status.textContent) fill(this.status, status);
    const isSharp = scene.picture.wishes.length === 0;
    if (isSharp) this.store.trim();
    this.root.ariaBusy = String(!this.failure && (!isSharp || this.tasks > 0));
    if (this.tasks === 0) this.link.keep(view.toLink());
  }

  /** @param {Scene} scene */
  statusOf({ picture, hasTooManyMessages }) {
    const { job, span, filter } = this.view;
    const hasBins = [...picture.pages.values()].flat().some(({ ref }) => ref.shift >= 0);
    if (job.run.summary) return "--summary keeps totals and no events";
    return [
      job.ranks.length < job.run.ranks && `${job.ranks.length} of ${job.run.ranks} ranks`,
      picture.isCoarse && "This overview has no finer detail here: use tcmpi view",
      filter && hasBins && "Bright stretches hold a match somewhere",
      hasTooManyMessages && "Zoom in for the messages' arrows",
      `${formatTime(span)} in view`,
    ]
      .filter(Boolean)
      .join(" · ");
  }

  /** @param {Error} error */
  fail(error) {
    if (error.name === "AbortError") return;
    this.failure = error.message;
    this.requestFrame();
  }

  /** For what may have to wait for pages. @param {() => Promise<void>} task */
  run(task) {
    this.tasks++;
    this.root.ariaBusy = "true";
    task()
      .catch((error) => this.fail(error))
      .finally(() => {
        this.tasks--;
        this.update();
      });
  }

  /** Ends the task where the user has chosen something else meanwhile.
   * @template Result @param {Promise<Result>} search */
  async unlessOvertaken(search) {
    const { signal } = this.panelWork;
    const result = await search;
    signal.throwIfAborted();
    return result;
  }

  /** @param {string} what */
  sayMissing(what) {
    const { isOverview } = this.view.job;
    this.openPanel(
      note(
        isOverview
          ? `This overview lacks ${what}. tcmpi view has the whole run.`
          : `The run lacks ${what}.`,
      ),
    );
  }

  /** @param {URLSearchParams} parameters */
  open(parameters) {
    const { view } = this;
    this.link.follow();
    view.restore(parameters);
    this.search.setQuery(parameters.get("search") ?? "");
    this.toolbar.sync();
    this.setInterval(view.interval);
    this.stage.focus({ preventScroll: true });
    const [rank] = numbersIn(parameters.get("rank"));
    if (rank !== undefined) this.showRank(rank);
    const finding = view.job.findings[numbersIn(parameters.get("finding"))[0]];
    if (finding && finding.example_rank !== null) this.run(() => this.showFinding(finding));
    const lane = view.job.laneWith(parameters.get("lane") ?? "");
    const [start, end, kind] = numbersIn(parameters.get("event"));
    if (!lane || end === undefined) return;
    this.run(async () => {
      if (kind === Kind.hostWork) return this.select(this.events.hostWork(lane, start, end));
      const found = await this.unlessOvertaken(this.events.at([lane], start));
      const event = found.find((one) => one.start === start && one.end === end);
      if (event) return this.select(event);
      this.sayMissing("the event of this link");
    });
  }

  /** @param {Record<string, any>} finding */
  async showFinding(finding) {
    const { example_rank: rank, example_from_ns: from, example_to_ns: to } = finding;
    const event = await this.unlessOvertaken(eventOfExample(this.events, finding));
    this.view.frame({ start: from, end: to }, 1.5);
    this.view.layout.reveal(rank);
    this.view.layout.unfold(`r${rank}`);
    if (event) return this.goTo(event, finding.message);
    this.setInterval({ from, to, ranks: [rank, rank] });
    this.showRank(rank);
  }

  /** @param {number} rank */
  showRank(rank) {
    const { view } = this;
    view.layout.reveal(rank);
    view.focusedRow = `r${rank}`;
    if (!view.job.byNumber.has(rank)) this.sayMissing(`rank ${rank}`);
    this.measure();
    const y = view.layout.middleOf({ rank, lanes: [] });
    view.bringInSight(y && y + Math.min(ROOM_BELOW_RANK, view.height / 2));
    view.bringInSight(y);
    this.update();
  }

  /** Selects it, and moves the view as little as shows it. @param {TimelineEvent} event */
  async goTo(event, remark = "") {
    const { view } = this;
    const { lane, start, end } = event;
    view.layout.reveal(lane.rank, lane);
    if (((end - start) * view.width) / view.span < 2 && end > start) view.frame(event, 20);
    else if (end < view.from || start > view.to) view.pan(start - view.from - view.span / 3);
    await this.select(event, remark);
    this.measure();
    const y = view.layout.middleOf({ rank: lane.rank, lanes: [lane] });
    view.bringInSight(y);
    if (y !== null) view.focusedRow = view.layout.lines[view.layout.positionAt(y)].row.id;
  }

  /** @param {Node | null} contents @returns {AbortSignal} It tells when the panel shows something else. */
  openPanel(contents) {
    this.panelWork.abort();
    this.panelWork = new AbortController();
    this.panel.hidden = !contents;
    fill(this.panelBody, contents);
    return this.panelWork.signal;
  }

  closePanel() {
    this.setInterval(null);
    this.stage.focus({ preventScroll: true });
  }

  /** @param {TimelineEvent | null} chosen */
  async select(chosen, remark = "") {
    const { view } = this;
    const event =
      chosen?.lane.role === Role.coverage
        ? await this.unlessOvertaken(this.workBehind(chosen))
        : chosen;
    Object.assign(view, { selected: event, relations: [], interval: null });
    const signal = this.openPanel(event && detailsOf(this, event, [], remark));
    this.update();
    if (!event || event.kind === Kind.hostWork) return;
    const relations = await relationsOf(this.events, event);
    signal.throwIfAborted();
    view.relations = relations;
    this.openPanel(detailsOf(this, event, relations, remark));
  }

  /** The kernel or copy of which a GPU's row shows a piece. @param {TimelineEvent} piece */
  async workBehind(piece) {
    const { rank, device } = piece.lane;
    const streams = this.view.job.byNumber.get(rank)?.lanesOf(Role.stream) ?? [];
    const found = await this.events.at(
      streams.filter((lane) => lane.device === device),
      piece.start,
    );
    return found.find(({ name, end }) => name === piece.name && end >= piece.end) ?? piece;
  }

  /** @param {Interval | null} interval */
  setInterval(interval) {
    const { view } = this;
    Object.assign(view, { selected: null, relations: [], interval });
    const ranks = interval ? view.ranksOf(interval) : [];
    const signal = this.openPanel(
      interval && intervalPanel(view.job, interval, ranks, "Counting…"),
    );
    this.update();
    if (!interval) return;
    /** @param {Parameters<typeof intervalPanel>[3]} statistics */
    const show = (statistics) =>
      fill(this.panelBody, intervalPanel(view.job, interval, ranks, statistics));
    const onProgress = (/** @type {number} */ done) =>
      show(`Counting… ${done} of ${ranks.length} ranks`);
    this.run(async () => {
      show(
        await gatherStatistics(this.events, ranks, interval.from, interval.to, signal, onProgress),
      );
    });
  }

  frameSelection() {
    const { selected, interval } = this.view;
    const stretch = selected ?? (interval && { start: interval.from, end: interval.to });
    if (stretch) this.view.frame(stretch, 0.25);
    this.update();
  }

  toggleFocusedRow() {
    const { layout, focusedRow } = this.view;
    if (layout.lines.some(({ row }) => row.id === focusedRow && row.children))
      layout.toggle(focusedRow);
    this.update();
  }
}
