// The timeline's elements, and the loop that loads what the view needs and draws it.
import { element, fill } from "#dom.js";
import { formatTime } from "#format.js";
import { Events } from "#lanes/events.js";
import { LinkKeeper } from "#location.js";
import { onThemeChange } from "#theme.js";
import { listenToKeys } from "#timeline/keys.js";
import { Painter } from "#timeline/painter.js";
import { listenToPointer } from "#timeline/pointer.js";
import { RowLabels } from "#timeline/row_labels.js";
import { drawRuler } from "#timeline/ruler.js";
import { Scene } from "#timeline/scene.js";
import { SearchBox } from "#timeline/search_box.js";
import { Selection } from "#timeline/selection.js";
import { helpDialog, legendOf, toolbar } from "#timeline/toolbar.js";
import { View } from "#timeline/view.js";
import { hideTip } from "#tooltip.js";

/** @import {Job} from "#lanes/job.js" */
/** @import {PageStore} from "#lanes/store.js" */

// Pages mostly come sooner, and a coarse picture in between would only hold the sharp one up.
const COARSE_DELAY = 50;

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

    this.canvas = element("canvas", { class: "lanes", "aria-hidden": true });
    this.ruler = element("canvas", { "aria-hidden": true });
    this.origin = element("span", { class: "note" });
    this.labels = new RowLabels();
    this.painter = new Painter(this.canvas);
    this.selection = new Selection(this);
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
    this.root = element(
      "main",
      { class: "timeline", "aria-busy": true },
      this.toolbar.root,
      element("div", { class: "ruler" }, this.origin, this.ruler),
      this.stage,
      this.selection.panel,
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
    const hasBins = () => [...picture.pages.values()].flat().some(({ ref }) => ref.shift >= 0);
    if (job.run.summary) return "--summary keeps totals and no events";
    return [
      job.ranks.length < job.run.ranks && `${job.ranks.length} of ${job.run.ranks} ranks`,
      picture.isCoarse && "This overview has no finer detail here: use tcmpi view",
      filter && hasBins() && "Bright stretches hold a match somewhere",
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

  /** @param {URLSearchParams} parameters */
  open(parameters) {
    const { view } = this;
    this.link.follow();
    view.restore(parameters);
    this.search.setQuery(parameters.get("search") ?? "");
    this.toolbar.sync();
    this.stage.focus({ preventScroll: true });
    this.selection.restore(parameters);
  }

  toggleFocusedRow() {
    const { layout, focusedRow } = this.view;
    if (layout.lines.some(({ row }) => row.id === focusedRow && row.children))
      layout.toggle(focusedRow);
    this.update();
  }
}
