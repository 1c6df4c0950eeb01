// One frame of the timeline: the lanes, their captions, the arrows and what is selected.
import { contextOf } from "#dom.js";
import { colour, onThemeChange } from "#theme.js";
import { drawArrows, launchArrows, messageArrows, selectionArrows } from "#timeline/arrows.js";
import { LanePainter } from "#timeline/paint_lanes.js";
import { Palette } from "#timeline/palette.js";
import { Raster } from "#timeline/raster.js";

/** @import {Caption} from "#timeline/paint_lanes.js" */
/** @import {Scene} from "#timeline/scene.js" */
/** @import {View} from "#timeline/view.js" */

const CAPTION_MARGIN = 4;

/** @param {CanvasRenderingContext2D} context @param {View} view */
function drawInterval(context, view) {
  const { interval, layout } = view;
  if (!interval) return;
  const [left, right] = [view.xOf(interval.from), view.xOf(interval.to)];
  const ranks = new Set(view.ranksOf(interval));
  context.fillStyle = colour("accent");
  context.globalAlpha = 0.16;
  for (const line of layout.between(view.top, view.top + view.height)) {
    const isInside =
      !interval.ranks ||
      (line.row.sort !== "job" && line.row.ranks.every((rank) => ranks.has(rank)));
    const from = Math.max(0, left);
    if (isInside)
      context.fillRect(
        from,
        line.top - view.top,
        Math.max(0, Math.min(view.width, right) - from),
        line.height,
      );
  }
  context.globalAlpha = 1;
  for (const x of [left, right]) context.fillRect(Math.round(x) - 0.5, 0, 1, view.height);
}

/** @param {CanvasRenderingContext2D} context @param {View} view */
function drawSelection(context, view) {
  const { selected, layout } = view;
  if (!selected) return;
  const middle = layout.middleOf({ rank: selected.lane.rank, lanes: [selected.lane] });
  if (middle === null) return;
  const height = (layout.places.get(selected.lane)?.height ?? 12) + 3;
  const left = Math.max(-5, view.xOf(selected.start) - 1.5);
  const right = Math.min(view.width + 5, view.xOf(selected.end) + 1.5);
  if (right < left) return;
  for (const [name, width] of /** @type {[string, number][]} */ ([
    ["card", 5],
    ["accent", 2.5],
  ])) {
    context.strokeStyle = colour(name);
    context.lineWidth = width;
    context.strokeRect(left, middle - view.top - height / 2, right - left, height);
  }
}

export class Painter {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.raster = new Raster();
    this.palette = new Palette();
    /** @type {Map<string, number>} */
    this.letterWidths = new Map();
    onThemeChange(() => (this.palette = new Palette()));
  }

  /** @param {Scene} scene @returns {{messages: number, launches: number}} The arrows drawn. */
  paint(scene) {
    const { view } = scene;
    const context = contextOf(this.canvas, view.width, view.height);
    this.raster.clear(this.canvas.width, this.canvas.height, this.palette.card);
    const captions = new LanePainter(scene, this.raster, this.palette).paint();
    context.putImageData(this.raster.image, 0, 0);
    const messages = messageArrows(scene);
    const launches = view.shows.arrows ? launchArrows(scene) : [];
    const opacity = view.selected ? 0.3 : 0.55;
    drawArrows(context, view, launches, { colour: "muted", width: 1, opacity });
    drawArrows(context, view, messages, { colour: "ink", width: 1, opacity });
    for (const caption of captions) this.drawCaption(context, caption);
    drawInterval(context, view);
    drawArrows(context, view, selectionArrows(view), { colour: "accent", width: 2, opacity: 1 });
    drawSelection(context, view);
    return { messages: messages.length, launches: launches.length };
  }

  /** As much of it as fits. @param {CanvasRenderingContext2D} context @param {Caption} caption */
  drawCaption(context, { text, left, right, middle, ink, ground }) {
    let room = right - left - 2 * CAPTION_MARGIN;
    let shown = "";
    for (const letter of text) {
      const width = this.letterWidths.get(letter) ?? context.measureText(letter).width;
      this.letterWidths.set(letter, width);
      if ((room -= width) < 0) {
        shown = `${[...shown].slice(0, -1).join("")}…`;
        break;
      }
      shown += letter;
    }
    if (ground) {
      context.fillStyle = ground;
      context.fillRect(left + 2, Math.round(middle) - 6, context.measureText(shown).width + 4, 12);
    }
    context.fillStyle = ink || colour("muted");
    context.fillText(shown, left + CAPTION_MARGIN, middle + 0.5);
  }
}
