// Arrows for messages and launches, and for whatever the selected event is tied to.
import { Role } from "#lanes/kinds.js";
import { END, NUMBER, START, STRIDE } from "#lanes/page.js";
import { colour } from "#theme.js";
import { PIXELS_PER_ARROW } from "#timeline/scene.js";

/** @import {Scene} from "#timeline/scene.js" */
/** @import {View} from "#timeline/view.js" */

/** Times across, and heights in the layout. @typedef {[number, number | null, number, number | null]} Arrow */

const HEAD = 5;
// From the launch to the end of its work, in pixels. Narrower ones would run into each other.
const NARROWEST_LAUNCH = 10;

/** @param {View} view */
function threadFinder({ layout, job }) {
  /** @type {Map<string, number | null>} */
  const known = new Map();
  return (/** @type {number} */ rank, /** @type {number} */ thread) => {
    const key = `${rank} ${thread}`;
    const lanes = () => job.byNumber.get(rank)?.callsOf(thread) ?? [];
    if (!known.has(key)) known.set(key, layout.middleOf({ rank, lanes: lanes() }));
    return known.get(key) ?? null;
  };
}

/** @param {Scene} scene @returns {Arrow[]} */
export function messageArrows({ view, picture, messageLanes }) {
  const heightOf = threadFinder(view);
  const inSight = new Set(messageLanes.map((lane) => lane.rank));
  /** @type {Arrow[]} */
  const arrows = [];
  for (const lane of messageLanes) {
    for (const page of picture.pagesOf(lane)) {
      const { marks } = page.body;
      for (let at = 0; at < marks.length; at += STRIDE) {
        const [start, end] = [marks[at + START], marks[at + END]];
        const { name, thread, peer, peerThread } = page.labelAt(at);
        if (end < view.from || start > view.to || peerThread === 0) continue;
        const [own, other] = [heightOf(lane.rank, thread), heightOf(peer, peerThread)];
        if (view.job.nameOf(name) === "message sent") arrows.push([start, own, end, other]);
        else if (!inSight.has(peer)) arrows.push([start, other, end, own]);
      }
    }
  }
  return arrows;
}

/** @param {Scene} scene @returns {Arrow[]} */
export function launchArrows({ view, picture, lines }) {
  const heightOf = threadFinder(view);
  const streams = lines
    .flatMap(({ tracks }) => tracks)
    .filter(({ lane }) => lane.role === Role.stream);
  return streams.flatMap(({ lane }) => {
    const pages = picture.pagesOf(lane);
    if (picture.estimateMarks(pages) > view.width / PIXELS_PER_ARROW) return [];
    const own = view.layout.middleOf({ rank: lane.rank, lanes: [lane] });
    /** @type {Arrow[]} */
    const arrows = [];
    for (const page of pages) {
      const { marks } = page.body;
      for (let at = 0; at < marks.length; at += STRIDE) {
        const [start, delay] = [marks[at + START], marks[at + NUMBER]];
        if (delay < 0 || start < view.from || start > view.to) continue;
        if (view.xOf(marks[at + END]) - view.xOf(start - delay) < NARROWEST_LAUNCH) continue;
        arrows.push([start - delay, heightOf(lane.rank, page.labelAt(at).thread), start, own]);
      }
    }
    return arrows;
  });
}

/** @param {View} view @returns {Arrow[]} */
export function selectionArrows({ selected, relations, layout }) {
  if (!selected) return [];
  const own = layout.middleOf({ rank: selected.lane.rank, lanes: [selected.lane] });
  return relations.map(({ spot, time, isIncoming }) => {
    const other = spot && layout.middleOf(spot);
    return isIncoming ? [spot?.time ?? 0, other, time, own] : [time, own, spot?.time ?? 0, other];
  });
}

/**
 * @param {CanvasRenderingContext2D} context @param {View} view @param {Arrow[]} arrows
 * @param {{colour: string, width: number, opacity: number}} style
 */
export function drawArrows(context, view, arrows, style) {
  context.save();
  context.strokeStyle = context.fillStyle = colour(style.colour);
  context.lineWidth = style.width;
  context.globalAlpha = style.opacity;
  const head = HEAD + 2 * (style.width - 1);
  for (const [start, startHeight, end, endHeight] of arrows) {
    if (startHeight === null || endHeight === null) continue;
    const [x0, y0] = [view.xOf(start), startHeight - view.top];
    const [x1, y1] = [view.xOf(end), endHeight - view.top];
    const angle = Math.atan2(y1 - y0, x1 - x0);
    // One path for all would be slower, as a canvas then works out where they cross.
    context.beginPath();
    context.moveTo(x0, y0);
    context.lineTo(x1, y1);
    context.stroke();
    context.beginPath();
    context.moveTo(x1, y1);
    for (const side of [-0.45, 0.45]) {
      context.lineTo(x1 - head * Math.cos(angle + side), y1 - head * Math.sin(angle + side));
    }
    context.fill();
  }
  context.restore();
}
