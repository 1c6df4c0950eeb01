// The lines in sight, with the pages that they take.
import { clamp } from "#format.js";
import { Role } from "#lanes/kinds.js";
import { Picture } from "#lanes/picture.js";
import { stripLanesOf } from "#timeline/rows.js";

/** @import {Lane} from "#lanes/job.js" */
/** @import {PageStore} from "#lanes/store.js" */
/** @import {View} from "#timeline/view.js" */

// The widest bins, in CSS pixels. Folded nodes put ten times as many lanes on the screen.
const [BIN_IN_TRACK, BIN_IN_STRIP] = [3, 10];
const BINS_TO_COUNT_MESSAGES = 32;
// More arrows than these would hide what they point at.
const MOST_ARROWS = 800;
const FEW_ARROWS = 30;
export const PIXELS_PER_ARROW = 28;

export class Scene {
  /** @param {View} view @param {PageStore} store */
  constructor(view, store) {
    this.view = view;
    this.lines = view.layout.between(view.top, view.top + view.height);
    this.picture = new Picture(store, view.from, view.to);
    const pixel = view.span / view.width;
    for (const line of this.lines) {
      for (const { lane } of this.tracksOf(line)) this.picture.add(lane, BIN_IN_TRACK * pixel);
      for (const lane of line.strips?.flatMap(stripLanesOf) ?? [])
        this.picture.add(lane, BIN_IN_STRIP * pixel);
    }
    /** @type {Lane[]} */
    this.messageLanes = [];
    this.hasTooManyMessages = false;
    if (view.shows.arrows) this.addMessages();
  }

  /** @param {import("#timeline/layout.js").Line} line */
  tracksOf(line) {
    return line.tracks.filter(({ lane }) => lane.role !== Role.path || this.view.shows.path);
  }

  addMessages() {
    const { picture, view } = this;
    const parts = this.lines.filter(({ row }) => row.sort === "rank" || row.sort === "part");
    const ranks = new Set(parts.map(({ row }) => row.ranks[0]));
    const lanes = [...ranks].flatMap((rank) => rank.lanesOf(Role.messages));
    const wishes = picture.wishes.length;
    const counts = lanes.map((lane) =>
      picture.estimateMarks(picture.add(lane, view.span / BINS_TO_COUNT_MESSAGES)),
    );
    if (picture.wishes.length > wishes) return;
    // Each message is in two lanes.
    const arrows = counts.reduce((sum, count) => sum + count, 0) / 2;
    const start = Math.max(view.from, Math.min(...lanes.map(({ root }) => root.start)));
    const end = Math.min(view.to, Math.max(...lanes.map(({ root }) => root.end)));
    const room = (lanes.length * Math.max(0, view.xOf(end) - view.xOf(start))) / PIXELS_PER_ARROW;
    this.hasTooManyMessages = lanes.length > 0 && arrows > clamp(room, FEW_ARROWS, MOST_ARROWS);
    if (this.hasTooManyMessages) return;
    const hasLeaves = lanes.map((lane) => picture.add(lane, 0).every(({ ref }) => ref.shift < 0));
    if (hasLeaves.every(Boolean)) this.messageLanes = lanes;
    else if (picture.wishes.length === wishes) picture.isCoarse = true;
  }
}
