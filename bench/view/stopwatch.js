// Times a page from an input to the frame after the one in which it is no longer busy.

/** @import {Page} from "playwright-core" */

/** It runs in the page. */
function watch() {
  const state = /** @type {any} */ (window);
  const afterPaint = (/** @type {() => void} */ then) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = then;
    port2.postMessage(0);
  };
  state.whenDrawn = () =>
    new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!document.querySelector('main[aria-busy="false"]:not([hidden])')) return;
        observer.disconnect();
        afterPaint(() => resolve(performance.now()));
      });
      observer.observe(document, { subtree: true, attributeFilter: ["aria-busy"] });
    });
  state.firstDrawn = state.whenDrawn();
  for (const input of ["keydown", "wheel", "hashchange"]) {
    addEventListener(input, (event) => (state.inputAt = event.timeStamp), { capture: true });
  }
}

/** Before the page is opened. @param {Page} page */
export const installStopwatch = (page) => page.addInitScript(watch);

/** @param {Page} page @param {string} url @returns {Promise<number>} Milliseconds. */
export async function timeOpening(page, url) {
  const start = performance.now();
  await page.goto(url, { waitUntil: "commit" });
  await page.evaluate("firstDrawn");
  return performance.now() - start;
}

/** @param {Page} page @param {() => Promise<unknown>} input @returns {Promise<number>} Milliseconds. */
export async function timeInput(page, input) {
  await page.evaluate("void (window.drawn = whenDrawn())");
  await input();
  return page.evaluate("drawn.then((now) => now - inputAt)");
}
