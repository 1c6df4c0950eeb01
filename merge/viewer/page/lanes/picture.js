// Which pages a picture takes, at the detail that it can show.
import { touches } from "#lanes/page.js";

/** @import {Lane} from "#lanes/job.js" */
/** @import {Page, PageRef} from "#lanes/page.js" */
/** @import {PageStore, Wish} from "#lanes/store.js" */

export class Picture {
  /** @param {PageStore} store @param {number} from @param {number} to */
  constructor(store, from, to) {
    this.store = store;
    this.from = from;
    this.to = to;
    /** @type {Map<Lane, Page[]>} */
    this.pages = new Map();
    /** @type {Wish[]} What would make it sharp. */
    this.wishes = [];
    /** Whether an overview ends above the detail that was asked for. */
    this.isCoarse = false;
  }

  /**
   * Takes a coarser page in place of those that have yet to be loaded.
   * @param {Lane} lane @param {number} widestBin In ns; 0 asks for the leaves.
   */
  add(lane, widestBin) {
    const { store, from, to } = this;
    const shift = widestBin >= 1 ? Math.floor(Math.log2(widestBin)) : -1;
    /** @type {Page[]} */
    const pages = [];
    const isLoaded = (/** @type {PageRef} */ ref) => {
      if (store.peek(ref)) return true;
      this.wishes.push({ ref, from, to, shift });
      return false;
    };
    const visit = (/** @type {PageRef} */ ref) => {
      const page = /** @type {Page} */ (ref.page);
      if (ref.shift > shift) {
        const below = page.children.filter((child) => touches(child, from, to));
        if (!below.every((child) => store.offers(child))) {
          this.isCoarse ||= page.body.channels.length > 0;
        } else if (below.filter(isLoaded).length === below.length) {
          return below.forEach(visit);
        }
      }
      pages.push(page);
    };
    if (touches(lane.root, from, to) && isLoaded(lane.root)) visit(lane.root);
    this.pages.set(lane, pages);
    return pages;
  }

  /** @param {Lane} lane */
  pagesOf(lane) {
    return this.pages.get(lane) ?? [];
  }

  /** About how many marks of these pages lie in the picture. @param {Page[]} pages */
  estimateMarks(pages) {
    const refs = pages.flatMap((page) => (page.children.length > 0 ? page.children : page.ref));
    return refs.reduce((sum, { start, end, marks }) => {
      const inside = Math.min(end, this.to) - Math.max(start, this.from);
      return inside < 0 ? sum : sum + (marks * (inside + 1)) / (end - start + 1);
    }, 0);
  }
}
