// The keyboard. The help lists this same table.
import { clamp } from "#format.js";
import { Role } from "#lanes/kinds.js";

/** @import {Timeline} from "#timeline/timeline.js" */
/** @typedef {{keys: string[], does: string, act: (timeline: Timeline) => void}} Binding */

const ZOOM_STEP = 2;
const PAN_STEP = 0.2;

/** Around the pointer, or else the selected event if that is in sight. @param {Timeline} timeline @param {number} factor */
export function zoom(timeline, factor) {
  const { view, pointerX } = timeline;
  const selected = view.selected && (view.selected.start + view.selected.end) / 2;
  const isInSight = selected !== null && selected > view.from && selected < view.to;
  const middle = isInSight ? selected : (view.from + view.to) / 2;
  view.zoom(factor, pointerX === null ? middle : view.timeAt(pointerX));
  timeline.update();
}

/** @param {Timeline} timeline */
export function showWholeRun(timeline) {
  timeline.view.show(0, timeline.view.job.end);
  timeline.update();
}

/** @param {Timeline} timeline @param {number} way */
function pan(timeline, way) {
  timeline.view.pan(way * PAN_STEP * timeline.view.span);
  timeline.update();
}

/** @param {Timeline} timeline @param {number} way */
function moveFocus(timeline, way) {
  const { view } = timeline;
  const { lines } = view.layout;
  const now = lines.findIndex(({ row }) => row.id === view.focusedRow);
  const line =
    lines[now < 0 ? view.layout.positionAt(view.top) : clamp(now + way, 0, lines.length - 1)];
  view.focusedRow = line.row.id;
  view.scrollTo(clamp(view.top, line.top + line.height - view.height, line.top));
  timeline.update();
}

/** Through all lanes of the focused row, or along that of the selected event if it is there.
 * @param {Timeline} timeline @param {number} way */
async function step(timeline, way) {
  const { view, events } = timeline;
  const { selected } = view;
  const line = view.layout.lines.find(({ row }) => row.id === view.focusedRow);
  const inRow = (line?.tracks ?? [])
    .map(({ lane }) => lane)
    .filter(({ role }) => role !== Role.counter);
  const goesOn = selected && (inRow.length === 0 || inRow.includes(selected.lane));
  const time = goesOn ? selected.start : way > 0 ? view.from - 1 : view.to;
  const calls = inRow.find(({ role }) => role === Role.calls);
  const lane = goesOn ? selected.lane : (calls ?? inRow[0]);
  const next = lane && (await timeline.selection.unlessOvertaken(events.next(lane, time, way)));
  if (next) await timeline.selection.goTo(next);
}

/** @param {Timeline} timeline */
function mark(timeline) {
  const { from, to, selected } = timeline.view;
  const [start, end] = selected ? [selected.start, selected.end] : [from, to].map(Math.round);
  timeline.selection.setInterval({ from: start, to: Math.max(start + 1, end), ranks: null });
}

/** @type {Binding[]} */
export const BINDINGS = [
  { keys: ["w", "+", "="], does: "Zoom in", act: (timeline) => zoom(timeline, 1 / ZOOM_STEP) },
  { keys: ["s", "-"], does: "Zoom out", act: (timeline) => zoom(timeline, ZOOM_STEP) },
  { keys: ["a", "ArrowLeft"], does: "Earlier", act: (timeline) => pan(timeline, -1) },
  { keys: ["d", "ArrowRight"], does: "Later", act: (timeline) => pan(timeline, 1) },
  { keys: ["0"], does: "The whole run", act: showWholeRun },
  { keys: ["ArrowUp"], does: "The row above", act: (timeline) => moveFocus(timeline, -1) },
  { keys: ["ArrowDown"], does: "The row below", act: (timeline) => moveFocus(timeline, 1) },
  {
    keys: ["Enter", " "],
    does: "Fold or unfold the row",
    act: (timeline) => timeline.toggleFocusedRow(),
  },
  {
    keys: ["."],
    does: "The row's next event",
    act: (timeline) => timeline.run(() => step(timeline, 1)),
  },
  {
    keys: [","],
    does: "Its previous event",
    act: (timeline) => timeline.run(() => step(timeline, -1)),
  },
  { keys: ["f"], does: "Zoom to what is selected", act: (timeline) => timeline.selection.frame() },
  { keys: ["m"], does: "Statistics of the event's time, or of the view", act: mark },
  {
    keys: ["/"],
    does: "Search; Enter and Shift+Enter go on",
    act: ({ search }) => search.input.select(),
  },
  { keys: ["Escape"], does: "Select nothing", act: (timeline) => timeline.selection.closePanel() },
  { keys: ["?"], does: "This help", act: ({ help }) => help.showModal() },
];

/** @param {Timeline} timeline */
export function listenToKeys(timeline) {
  addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (
      timeline.root.hidden ||
      timeline.help.open ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey
    )
      return;
    const isTyping = target instanceof HTMLInputElement && target.type === "search";
    const isPressing =
      (key === "Enter" || key === " ") &&
      target instanceof Element &&
      target.matches("a, button, input");
    const binding = BINDINGS.find(({ keys }) =>
      keys.includes(key.length === 1 ? key.toLowerCase() : key),
    );
    if (!binding || isTyping || isPressing) return;
    event.preventDefault();
    binding.act(timeline);
  });
}
