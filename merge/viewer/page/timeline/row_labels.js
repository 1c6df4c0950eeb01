// The titles beside the lines in sight, which screen readers take as a tree.
import { element, fill } from "#dom.js";
import { clamp } from "#format.js";

/** @import {Line} from "#timeline/layout.js" */
/** @import {View} from "#timeline/view.js" */

const [INDENT, TITLE_HEIGHT] = [12, 24];

/** @param {Line} line @param {View} view */
function labelOf({ row, top, height, depth, isOpen }, view) {
  // A row that is partly scrolled away keeps its title, and the first says whose it is.
  const hidden = clamp(view.top - top, 0, Math.max(0, height - TITLE_HEIGHT));
  const isOrphan = row.sort === "part" && top - view.top < TITLE_HEIGHT / 2;
  const note = isOrphan ? `of rank ${row.ranks[0].number}` : row.note;
  const label = element(
    "div",
    {
      id: `row-${row.id}`,
      class: `row ${row.sort}`,
      role: "treeitem",
      title: [row.title, row.note].filter(Boolean).join(", "),
      "data-row": row.id,
      "aria-level": depth + 1,
      "aria-expanded": row.children && isOpen,
      "aria-selected": row.id === view.focusedRow,
    },
    element("span", {}, row.title),
    note && element("small", {}, note),
  );
  Object.assign(label.style, {
    top: `${top + hidden - view.top}px`,
    height: `${height - hidden}px`,
    paddingLeft: `${8 + INDENT * depth}px`,
  });
  return label;
}

export class RowLabels {
  constructor() {
    this.root = element("div", { class: "labels", role: "none" });
    /** @type {unknown[]} */
    this.shownFor = [];
  }

  /** @param {View} view @param {Line[]} lines */
  show(view, lines) {
    const state = [view.layout.lines, view.top, view.height, view.focusedRow];
    if (state.every((part, at) => part === this.shownFor[at])) return;
    this.shownFor = state;
    fill(this.root, ...lines.map((line) => labelOf(line, view)));
  }
}
