// The timeline under the mouse and the keys.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture, report } from "./runs.js";
import {
  assertShows,
  factsIn,
  linkOf,
  pointAt,
  press,
  rowsIn,
  settled,
  visit,
  WAYS,
} from "./visit.js";

const directory = fixture("format-1/gpu-uneven");
const json = report(directory);
const { example_from_ns: start, example_to_ns: end } = json.findings[0];
const around = `#timeline&from=${start - 4e6}&to=${end + 4e6}`;
const spanOf = (link) => link.get("to") - link.get("from");
const rowIds = (page) =>
  page.$$eval("[data-row]", (rows) => rows.map(({ dataset }) => dataset.row));

/** How many of the canvas's pixels have this colour of the theme. */
function pixelsOf(page, name) {
  return page.$eval(
    "canvas.lanes",
    (canvas, property) => {
      const wanted = parseInt(getComputedStyle(canvas).getPropertyValue(property).slice(1), 16);
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
      let count = 0;
      for (let at = 0; at < data.length; at += 4) {
        count += ((data[at] << 16) | (data[at + 1] << 8) | data[at + 2]) === wanted;
      }
      return count;
    },
    `--${name}`,
  );
}

for (const way of WAYS) {
  test(`${way}: a kernel is hovered, clicked, and followed to its launch and back`, async (t) => {
    const page = await visit(t, directory, way, around);
    await page.mouse.move(...(await pointAt(page, "r5", (start + end) / 2, 25)));
    assert.match(await page.textContent(".tooltip strong"), /^solver::relax_inner/);
    await page.mouse.down();
    await page.mouse.up();
    await settled(page);
    const facts = await factsIn(page, ".details");
    assertShows(facts.Duration, end - start);
    assert.match(facts.Grid, /^\d+ × \d+ × 1$/);
    await page.getByRole("button", { name: /^Launched/ }).click();
    await settled(page);
    assert.equal(await page.textContent(".details .name"), "cudaLaunchKernel");
    await page.getByRole("button", { name: /^Launches/ }).click();
    await settled(page);
    assert.deepEqual(await factsIn(page, ".details"), facts);
  });

  test(`${way}: an interval's statistics are those of report --from --to`, async (t) => {
    const page = await visit(t, directory, way, around);
    await page.keyboard.down("Shift");
    await page.mouse.move(...(await pointAt(page, "r4", start - 3e6)));
    await page.mouse.down();
    await page.mouse.move(...(await pointAt(page, "r6", end + 3e6)), { steps: 3 });
    await page.mouse.up();
    const [from, to, ...ranks] = (await linkOf(page)).get("interval").split(",");
    assert.deepEqual(ranks, ["4", "6"]);
    const part = report(directory, "--from", `${from}ns`, "--to", `${to}ns`, "--ranks", "4-6");
    const rows = await rowsIn(page, ".statistics");
    assert.ok(part.kernels.length > 0 && part.mpi_calls.length > 0);
    for (const { name, calls, total_ns } of [...part.kernels, ...part.mpi_calls]) {
      const row = rows.find((one) => one.name === name && one.kind);
      assertShows(row.events, calls, name);
      assertShows(row.total_ns, total_ns, name);
    }
  });

  test(`${way}: the URL keeps the view, the folds, the search and the event`, async (t) => {
    const page = await visit(t, directory, way, "#timeline&finding=0");
    await page.click('[data-row="r2"]');
    await page.getByLabel("Arrows").uncheck();
    await page.getByLabel("Search events").fill("relax & more");
    await page.focus(".stage");
    await press(page, "s", "d");
    const state = async () => ({
      link: String(await linkOf(page)),
      rows: await rowIds(page),
      facts: await factsIn(page, ".details"),
      query: await page.getByLabel("Search events").inputValue(),
      arrows: await page.getByLabel("Arrows").isChecked(),
    });
    const before = await state();
    await page.reload();
    assert.deepEqual(await state(), before);
  });
}

test("the wheel zooms around the pointer, and a drag pans", async (t) => {
  const page = await visit(t, directory, "file", around);
  const before = await linkOf(page);
  const [x, y] = await pointAt(page, "r5", start);
  await page.mouse.move(x, y);
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -120);
  await page.keyboard.up("Control");
  assert.ok(spanOf(await linkOf(page)) < 0.8 * spanOf(before));
  assert.ok(Math.abs((await pointAt(page, "r5", start))[0] - x) < 1);
  await page.mouse.down();
  await page.mouse.move(x + 200, y, { steps: 4 });
  await page.mouse.up();
  assert.ok(Math.abs((await pointAt(page, "r5", start))[0] - x - 200) < 1.5);
});

test("keys alone fold rows, walk through events, zoom and count", async (t) => {
  const page = await visit(t, directory, "file", "#timeline");
  const whole = spanOf(await linkOf(page));
  assert.ok(Math.abs(whole / json.run.elapsed_ns - 1) < 0.05);
  await press(page, "w", "w");
  assert.ok(Math.abs(spanOf(await linkOf(page)) - whole / 4) < 2);
  await press(page, "0", "ArrowDown", "ArrowDown", "Enter");
  assert.deepEqual(await rowIds(page), ["path", "n0"]);
  await press(page, "Enter", "ArrowDown", "Enter");
  assert.ok((await rowIds(page)).some((id) => /^r0\.g0\.s\d+$/.test(id)));
  await press(page, "ArrowDown", ".");
  assert.equal(await page.textContent(".details .name"), "MPI_Init");
  await press(page, ".", ",", "m");
  assert.equal((await rowsIn(page, ".statistics"))[0].name, "MPI_Init");
  await press(page, "Escape", "?");
  assert.deepEqual([await page.isVisible(".panel"), await page.isVisible("dialog")], [false, true]);
});

test("the search visits each match once, rank after rank", async (t) => {
  const page = await visit(t, directory, "file", "#timeline");
  await press(page, "/");
  await page.keyboard.type("comm_SPLIT");
  const ranks = [];
  while (ranks.length < 9) {
    await press(page, "Enter");
    assert.equal(await page.textContent(".details .name"), "MPI_Comm_split_type");
    ranks.push(parseInt((await factsIn(page, ".details")).Rank));
  }
  await press(page, "Shift+Enter");
  ranks.push(parseInt((await factsIn(page, ".details")).Rank));
  assert.deepEqual(ranks, [0, 1, 2, 3, 4, 5, 6, 7, 0, 7]);
  await page.keyboard.type("x");
  await press(page, "Enter");
  assert.match(await page.textContent(".search [role=status]"), /^No “comm_SPLITx”/);
});

test("a message leads from its send to its receive", async (t) => {
  const page = await visit(t, directory, "file", `${around}&search=MPI_Isend`);
  for (const send of ["to nobody", "to rank 1"]) {
    await page.getByLabel("Next match").click();
    await settled(page);
    assert.equal(await page.locator(".details li").count(), send === "to nobody" ? 0 : 1);
  }
  await page.getByRole("button", { name: /^To rank 1: 262 kB/ }).click();
  await settled(page);
  assert.equal(await page.textContent(".details .name"), "MPI_Waitall");
  assert.equal(parseInt((await factsIn(page, ".details")).Rank), 1);
  assert.equal(await page.getByRole("button", { name: /^From rank [02]: 262 kB/ }).count(), 2);
});

test("waits, the critical path and arrows are drawn unless they are switched off", async (t) => {
  const page = await visit(t, directory, "file", `${around}&toggled=r5`);
  const drawn = async () => {
    await settled(page);
    const { messages, launches } = await page.$eval("canvas.lanes", ({ dataset }) => ({
      ...dataset,
    }));
    return [await pixelsOf(page, "wait"), await pixelsOf(page, "path"), +messages, +launches];
  };
  assert.ok(
    (await drawn()).every((count) => count > 0),
    `${await drawn()}`,
  );
  for (const layer of ["Waits", "Critical path", "Arrows"])
    await page.getByLabel(layer, { exact: true }).uncheck();
  assert.deepEqual(await drawn(), [0, 0, 0, 0]);
});

test("Back undoes a step along a chain of waits", async (t) => {
  const page = await visit(t, directory, "file", `${around}&search=MPI_Waitall`);
  const waited = page.getByRole("button", { name: /^Waited for/ });
  while ((await waited.count()) === 0) {
    await page.getByLabel("Next match").click();
    await settled(page);
  }
  const before = await factsIn(page, ".details");
  await waited.click();
  await linkOf(page);
  assert.equal(
    parseInt((await factsIn(page, ".details")).Rank),
    Number(/rank (\d+)/.exec(before.Waited)[1]),
  );
  await page.goBack();
  await settled(page);
  assert.deepEqual(await factsIn(page, ".details"), before);
});

test("a double click zooms also where the panel opens under it", async (t) => {
  const page = await visit(t, directory, "file", around, {
    viewport: { width: 1200, height: 520 },
  });
  const before = spanOf(await linkOf(page));
  await page.mouse.click(...(await pointAt(page, "r5", (start + end) / 2, 25)));
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  assert.ok(spanOf(await linkOf(page)) < before / 2);
});

test("what a hung run does not know is neither zero nor idle", async (t) => {
  const stuck = await visit(t, fixture("format-4/deadlock"), "file", "#timeline");
  await press(stuck, "0", "m");
  const receive = (await rowsIn(stuck, ".statistics")).find(({ name }) => name === "MPI_Recv");
  assert.ok([undefined, "unavailable"].includes(receive.wait_ns));
  const killed = await visit(t, fixture("format-4/gpu-killed-stuck"), "file", "#timeline");
  assert.ok((await pixelsOf(killed, "unrecorded")) > 1000);
});

test("a counter shows the value that the report has", async (t) => {
  const metrics = fixture("format-3/gpu-metrics");
  const page = await visit(t, metrics, "file", "#timeline");
  await page.mouse.move(...(await pointAt(page, "r0.g0.c0", 800e6)));
  assertShows((await factsIn(page, ".tooltip")).Value, report(metrics).device_memory[0].peak_bytes);
});

test("a URL of nonsense shows the whole run", async (t) => {
  const nonsense =
    "#timeline&from=x&to=1e999&y=-5&toggled=%00,r99&lane=7_9&event=1,2&interval=9,1&finding=8&rank=99";
  const page = await visit(t, directory, "file", nonsense);
  assert.ok(spanOf(await linkOf(page)) >= json.run.elapsed_ns);
});

test("a server that has gone is named as the cause", { skip: WAYS.length < 2 }, async (t) => {
  const page = await visit(t, directory, "served");
  await page.server.stop();
  await page.getByRole("link", { name: "Timeline", exact: true }).click();
  assert.match(await page.textContent(".failure"), /tcmpi view still running/);
  page.faults.length = 0; // the browser logs the refused connection
});
