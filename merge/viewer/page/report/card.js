import { element } from "#dom.js";

/** @import {Child} from "#dom.js" */

/**
 * @param {string} id
 * @param {string} title
 * @param {Child[]} controls
 * @param {...Child} body
 */
export function card(id, title, controls, ...body) {
  return element(
    "section",
    { class: "card", id, "aria-label": title },
    element("div", { class: "card-head" }, element("h2", {}, title), ...controls),
    ...body,
  );
}
