// The mouse, the touchpad and the finger.
import { clamp } from "#format.js";
import { probe } from "#timeline/probe.js";
import { MAP_HEIGHT } from "#timeline/ruler.js";
import { hideTip, showTip } from "#tooltip.js";

/** @import {Timeline} from "#timeline/timeline.js" */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {{move: (now: Point) => void, end?: () => void, click?: () => void}} Drag */

const LEAST_DRAG = 4;
const ZOOM_INTO_CROWD = 0.1;
const PIXELS_IN_WHEEL_LINE = 16;
const DOUBLE_CLICK = 500;

let lastClick = { x: 0, y: 0, time: -Infinity };

/** @param {Element} canvas @param {MouseEvent} event @returns {Point} */
function pointOn(canvas, { clientX, clientY }) {
  const { left, top } = canvas.getBoundingClientRect();
  return { x: clientX - left, y: clientY - top };
}

/** @param {HTMLElement} canvas @param {(start: Point, event: PointerEvent) => Drag} begin */
function onDrag(canvas, begin) {
  canvas.addEventListener("pointerdown", (down) => {
    if (down.button !== 0 || !down.isPrimary) return;
    const start = pointOn(canvas, down);
    const drag = begin(start, down);
    const ending = new AbortController();
    const { signal } = ending;
    let hasMoved = false;
    const move = (/** @type {PointerEvent} */ event) => {
      const now = pointOn(canvas, event);
      hasMoved ||= Math.hypot(now.x - start.x, now.y - start.y) >= LEAST_DRAG;
      if (hasMoved && event.isPrimary) drag.move(now);
    };
    canvas.setPointerCapture(down.pointerId);
    canvas.addEventListener("pointermove", move, { signal });
    canvas.addEventListener("pointerup", () => (hasMoved ? drag.end : drag.click)?.(), { signal });
    canvas.addEventListener("lostpointercapture", () => ending.abort(), { signal });
  });
}

/** @param {Timeline} timeline @param {Point} start @param {boolean} takesAllRanks @returns {Drag} */
function markInterval(timeline, start, takesAllRanks) {
  const { view } = timeline;
  const timeAt = (/** @type {number} */ x) => Math.round(view.timeAt(clamp(x, 0, view.width)));
  const rowAt = (/** @type {number} */ y) =>
    view.layout.lines[view.layout.positionAt(view.top + y)].row;
  return {
    move: (now) => {
      const [upper, lower] = [rowAt(Math.min(start.y, now.y)), rowAt(Math.max(start.y, now.y))];
      const isAll = takesAllRanks || lower.sort === "job";
      const last = lower.ranks[lower.ranks.length - 1];
      const from = timeAt(Math.min(start.x, now.x));
      const to = Math.max(from + 1, timeAt(Math.max(start.x, now.x)));
      view.interval = { from, to, ranks: isAll ? null : [upper.ranks[0].number, last.number] };
      timeline.update();
    },
    end: () => timeline.selection.setInterval(view.interval),
    click: () => timeline.selection.setInterval(null),
  };
}

/** @param {Timeline} timeline @param {Point} point */
async function clickAt(timeline, { x, y }) {
  const { view, scene, events } = timeline;
  const found = scene && probe(scene, events, x, y);
  view.focusedRow = view.layout.lines[view.layout.positionAt(view.top + y)].row.id;
  if (found?.rank !== undefined) return timeline.selection.showRank(found.rank);
  if (found?.isCrowd) return view.zoom(ZOOM_INTO_CROWD, view.timeAt(x));
  const gap =
    found?.gapIn &&
    (await timeline.selection.unlessOvertaken(events.gapAround(found.gapIn, view.timeAt(x))));
  const chosen = found?.event ?? gap ?? null;
  await timeline.selection.select(chosen);
  timeline.measure();
  if (chosen) view.bringInSight(view.top + y);
}

/** @param {Timeline} timeline @param {Point} start @returns {Drag} */
function pan(timeline, start) {
  const { view } = timeline;
  const { from, to, top } = view;
  return {
    move: (now) => {
      const shift = ((start.x - now.x) / view.width) * (to - from);
      view.show(from + shift, to + shift);
      view.scrollTo(top + start.y - now.y);
      timeline.update();
    },
    click: () => {
      // The first click of two may have moved the rows.
      const isSecond =
        performance.now() - lastClick.time < DOUBLE_CLICK &&
        Math.hypot(start.x - lastClick.x, start.y - lastClick.y) < LEAST_DRAG;
      lastClick = { ...start, time: performance.now() };
      if (!isSecond || !view.selected) timeline.run(() => clickAt(timeline, start));
    },
  };
}

/** @param {Timeline} timeline @param {Point} start @returns {Drag} */
function moveOnMap(timeline, start) {
  const { view } = timeline;
  const move = (/** @type {Point} */ { x }) => {
    view.pan((x / view.width) * view.job.end - (view.from + view.to) / 2);
    timeline.update();
  };
  return { move, click: () => move(start) };
}

/** A plain wheel is left to scroll the rows. @param {Timeline} timeline @param {WheelEvent} event @param {boolean} zooms */
function turnWheel(timeline, event, zooms) {
  const { view } = timeline;
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_IN_WHEEL_LINE;
  const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (isSideways) {
    view.pan((unit * (event.deltaX || event.deltaY) * view.span) / view.width);
  } else if (zooms || event.ctrlKey || event.metaKey) {
    // A pinch comes in many small steps, and a wheel in few large ones.
    const steps = clamp(unit * event.deltaY, -40, 40) / 70;
    view.zoom(2 ** steps, view.timeAt(pointOn(timeline.canvas, event).x));
  } else {
    return;
  }
  event.preventDefault();
  timeline.update();
}

/** @param {Timeline} timeline */
export function listenToPointer(timeline) {
  const { canvas, ruler, view } = timeline;
  onDrag(canvas, (start, { shiftKey }) =>
    shiftKey ? markInterval(timeline, start, false) : pan(timeline, start),
  );
  onDrag(ruler, (start) =>
    start.y < MAP_HEIGHT ? moveOnMap(timeline, start) : markInterval(timeline, start, true),
  );
  canvas.addEventListener("wheel", (event) => turnWheel(timeline, event, false), {
    passive: false,
  });
  ruler.addEventListener("wheel", (event) => turnWheel(timeline, event, true), { passive: false });
  // The second click may land on the panel that the first has opened.
  timeline.root.addEventListener("click", ({ detail }) => {
    if (detail === 2 && performance.now() - lastClick.time < DOUBLE_CLICK)
      timeline.selection.frame();
  });
  canvas.addEventListener("pointermove", (event) => {
    const { x, y } = pointOn(canvas, event);
    const found =
      event.buttons === 0 && timeline.scene ? probe(timeline.scene, timeline.events, x, y) : null;
    timeline.pointerX = x;
    canvas.style.cursor = event.buttons === 0 ? (found ? "pointer" : "") : "grabbing";
    showTip(found?.tip ?? null, event);
  });
  canvas.addEventListener("pointerleave", () => {
    timeline.pointerX = null;
    hideTip();
  });
  timeline.labels.root.addEventListener("click", ({ target }) => {
    const id = /** @type {Element} */ (target).closest("[data-row]")?.getAttribute("data-row");
    if (!id) return;
    view.focusedRow = id;
    timeline.toggleFocusedRow();
  });
}
