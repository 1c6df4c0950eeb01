import { element, factList, fill, swatch } from "#dom.js";
import { shortened } from "#format.js";

/** @typedef {{title: string, colour?: string, facts: [string, string][], hint?: string}} Tip */

const GAP = 14;
const box = element("div", { class: "tooltip", role: "tooltip", hidden: "" });

/** @param {Tip | null} tip @param {{clientX: number, clientY: number}} pointer */
export function showTip(tip, { clientX, clientY }) {
  box.hidden = !tip;
  if (!tip) return;
  if (!box.isConnected) document.body.append(box);
  fill(
    box,
    element("strong", {}, tip.colour && swatch(tip.colour), shortened(tip.title, 200)),
    factList(tip.facts),
    tip.hint && element("small", {}, tip.hint),
  );
  const [width, height] = [box.offsetWidth, box.offsetHeight];
  const left = clientX + GAP + width < innerWidth ? clientX + GAP : clientX - GAP - width;
  const top = clientY + GAP + height < innerHeight ? clientY + GAP : clientY - GAP - height;
  box.style.translate = `${Math.max(0, left)}px ${Math.max(0, top)}px`;
}

export function hideTip() {
  box.hidden = true;
}
