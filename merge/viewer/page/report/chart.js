import { contextOf, element, fill } from "#dom.js";
import { colour, css, onScale, onThemeChange } from "#theme.js";
import { hideTip, showTip } from "#tooltip.js";

/** @import {Tip} from "#tooltip.js" */

/**
 * @typedef {object} Drawing
 * @property {(width: number) => number} height
 * @property {(context: CanvasRenderingContext2D, width: number, height: number) => void} draw
 * @property {(x: number, y: number) => (Tip & {link?: string}) | null} tipAt
 */

/**
 * A canvas as wide as its place, which is drawn again when that or the theme changes.
 * @param {string} description @param {Drawing} drawing
 */
export function chart(description, drawing) {
  const canvas = element("canvas", { role: "img", "aria-label": description });
  const root = element("div", { class: "chart" }, canvas);
  const redraw = () => {
    const width = root.clientWidth;
    if (width === 0) return;
    const height = drawing.height(width);
    const context = contextOf(canvas, width, height);
    context.clearRect(0, 0, width, height);
    drawing.draw(context, width, height);
  };
  // Not within the observer's own turn, as drawing changes the height.
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(root);
  onThemeChange(redraw);
  canvas.addEventListener("pointermove", (event) => {
    const tip = drawing.tipAt(event.offsetX, event.offsetY);
    canvas.style.cursor = tip?.link ? "pointer" : "";
    showTip(tip, event);
  });
  canvas.addEventListener("pointerleave", hideTip);
  canvas.addEventListener("click", (event) => {
    const link = drawing.tipAt(event.offsetX, event.offsetY)?.link;
    if (link) location.hash = link;
  });
  return { root, redraw };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text @param {number} x @param {number} y @param {CanvasTextAlign} align
 */
export function axisLabel(context, text, x, y, align) {
  context.fillStyle = colour("muted");
  context.textAlign = align;
  context.fillText(text, x, y);
}

/** On whole pixels, so that neighbours leave no seam.
 * @param {CanvasRenderingContext2D} context @param {string} style
 * @param {number} left @param {number} top @param {number} right @param {number} bottom
 */
export function fillCell(context, style, left, top, right, bottom) {
  const [x, y, endX, endY] = [left, top, right, bottom].map(
    (place) => Math.round(place * devicePixelRatio) / devicePixelRatio,
  );
  context.fillStyle = style;
  context.fillRect(x, y, endX - x, endY - y);
}

/** @param {Element} place @param {string[]} scale @param {string} low @param {string} high */
export function showScale(place, scale, low, high) {
  const bar = element("span", { class: "scale" });
  const stops = scale.map((_, at) => css(onScale(scale, at / (scale.length - 1))));
  bar.style.background = `linear-gradient(to right, ${stops.join(",")})`;
  fill(place, element("span", {}, low), bar, element("span", {}, high));
}
