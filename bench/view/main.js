// Measures `tcmpi view` and report.html on a synthetic run, in Chromium without a GPU.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { launchBrowser, startServer } from "../../tests/browser/browser.js";
import { startFloor } from "./floor.js";
import { foldings, timeJumps, timeZoomsAndPans } from "./gestures.js";
import { installStopwatch, timeInput, timeOpening } from "./stopwatch.js";

/** @import {Browser} from "playwright-core" */
/** @import {Truth} from "./gestures.js" */

const HELP = `bench/run --view [--events N] [--ranks N] [--run DIR]
--run measures a run that synthetic_run has written and tcmpi has merged.`;
const ROUNDS = 5;
const viewport = { width: 1600, height: 900 };

const { values: options } = parseArgs({
  options: {
    tcmpi: { type: "string", default: "tcmpi" },
    programs: { type: "string", default: "." },
    events: { type: "string", default: "100000000" },
    ranks: { type: "string", default: "1024" },
    run: { type: "string" },
    help: { type: "boolean" },
  },
});

/** @param {string} program @param {...string} words */
const outputOf = (program, ...words) =>
  execFileSync(program, words, { encoding: "utf8", maxBuffer: Infinity });

/** @param {number[]} values @param {number} share */
const quantile = (values, share) =>
  values.toSorted((one, other) => one - other)[Math.round(share * (values.length - 1))];

/** So that it is read from the disk. @param {string} file */
function dropFromCache(file) {
  outputOf("sync", file);
  outputOf("dd", `if=${file}`, "iflag=nocache", "count=0", "status=none");
}

/** @param {Browser} browser */
async function freshPage(browser) {
  const page = await browser.newPage({ viewport });
  page.on("pageerror", (error) => {
    throw error;
  });
  await installStopwatch(page);
  return page;
}

/** @param {string} what @param {number[]} times @param {number[]} floor @param {number} target */
function printTimes(what, times, floor, target) {
  const [median, high, most] = [0.5, 0.95, 1].map((share) => quantile(times, share));
  const over = times.filter((time) => time > target).length;
  const cells = [median, high, most].map((time) => time.toFixed(0));
  const ratio = (median / quantile(floor, 0.5)).toFixed(1);
  console.log(
    `| ${what} | ${cells.join(" | ")} | ${ratio} | ${over} of ${times.length} over ${target} |`,
  );
}

/** @param {Browser} browser @param {() => Promise<{url: string, stop: () => unknown}>} start */
async function timeOpenings(browser, start) {
  const times = [];
  while (times.length < ROUNDS) {
    const page = await freshPage(browser);
    const began = performance.now();
    const { url, stop } = await start();
    times.push(performance.now() - began + (await timeOpening(page, `${url}#timeline`)));
    await page.close();
    await stop();
  }
  return times;
}

/** @param {Browser} browser */
async function measureFloor(browser) {
  const openings = await timeOpenings(browser, startFloor);
  const { url, stop } = await startFloor();
  const page = await freshPage(browser);
  await timeOpening(page, url);
  const keys = [];
  while (keys.length < 50) keys.push(await timeInput(page, () => page.keyboard.press("w")));
  await page.close();
  stop();
  return { openings, keys };
}

/** @param {Browser} browser @param {string} run */
async function measure(browser, run) {
  const [timeline, report] = ["timeline.h5", "report.html"].map((name) => path.join(run, name));
  const floor = await measureFloor(browser);
  console.log("| milliseconds | median | 95% | most | median over the floor's | target |");
  console.log("|---|--:|--:|--:|--:|---|");
  const serve = () => startServer(options.tcmpi, [run]);
  const openings = await timeOpenings(browser, async () => {
    const server = await serve();
    return { ...server, stop: () => server.stop().then(() => dropFromCache(timeline)) };
  });
  printTimes("first picture, from the command", openings, floor.openings, 2000);
  const asFile = async () => ({ url: pathToFileURL(report).href, stop: () => {} });
  printTimes(
    "first picture of report.html",
    await timeOpenings(browser, asFile),
    floor.openings,
    2000,
  );

  const server = await serve();
  try {
    const truth = await timeGestures(browser, server.url, timeline, floor.keys);
    const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))?.[1];
    const megabytes = (/** @type {string} */ file) => (statSync(file).size / 1e6).toFixed(1);
    console.log(`\n- ${truth.events} events of ${truth.ranks} ranks`);
    console.log(`- the server's peak: ${(Number(peak) / 1024).toFixed(0)} MiB, of 1024 at most`);
    console.log(
      `- report.html: ${megabytes(report)} MB, of 20 at most; timeline.h5: ${megabytes(timeline)} MB`,
    );
    console.log(
      `- the floor: ${[floor.openings, floor.keys].map((times) => quantile(times, 0.5).toFixed(0)).join(" and ")} ms`,
    );
  } finally {
    await server.stop();
  }
}

/** @param {Browser} browser @param {string} url @param {string} timeline @param {number[]} floor */
async function timeGestures(browser, url, timeline, floor) {
  const contents = /id="contents">(.*?)<\/script>/s.exec(await (await fetch(url)).text())?.[1];
  const [{ columns, rows }] = JSON.parse(contents ?? "").summary.tables;
  /** @type {Truth & {events: number}} */
  const truth = /** @type {any} */ (
    Object.fromEntries(
      columns.map((/** @type {{key: string}} */ { key }, /** @type {number} */ at) => [
        key,
        rows[0][at],
      ]),
    )
  );
  for (const [name, folding] of Object.entries(foldings(truth))) {
    dropFromCache(timeline);
    const page = await freshPage(browser);
    await timeOpening(page, `${url}#timeline&toggled=${folding.toggled}`);
    printTimes(`zoom or pan, ${name}`, await timeZoomsAndPans(page, truth), floor, 100);
    printTimes(`jump, ${name}`, await timeJumps(page, truth, folding), floor, 100);
    await page.close();
  }
  return truth;
}

if (options.help) {
  console.log(HELP);
} else {
  const run = options.run ?? mkdtempSync(path.join(tmpdir(), "tcmpi-bench-"));
  const browser = await launchBrowser();
  try {
    if (!options.run) {
      console.error("writing and merging the run");
      const generator = path.join(options.programs, "synthetic_run");
      outputOf(generator, run, `--ranks=${options.ranks}`, `--events=${options.events}`);
      outputOf(options.tcmpi, "merge", run);
    }
    dropFromCache(path.join(run, "timeline.h5"));
    console.log(`- ${cpus().length} cores of ${cpus()[0].model}, Chromium ${browser.version()}\n`);
    await measure(browser, run);
  } finally {
    await browser.close();
    if (!options.run) rmSync(run, { recursive: true });
  }
}
