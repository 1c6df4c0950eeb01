// A run that is too large for report.html to hold whole.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { report, synthetic } from "./runs.js";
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

const { directory, truth } = synthetic(160, 3_000_000);
const json = report(directory);
const skip = WAYS.length < 2;
// Far from the finding's example, whichever half that is in.
const time = (json.findings[0].example_from_ns + truth.elapsed_ns / 2) % truth.elapsed_ns;
const closely = `#timeline&from=${time}&to=${time + 800_000}&toggled=n0`;

test("report.html is small, says that it is an overview, and still has the finding's event", async (t) => {
  assert.ok(statSync(`${directory}/report.html`).size <= 20e6);
  const page = await visit(t, directory, "file");
  assert.match(await page.textContent(".overview"), /overview.*tcmpi view/);
  await page.getByRole("link", { name: "Show on the timeline" }).click();
  await settled(page);
  const facts = await factsIn(page, ".details");
  assert.match(await page.textContent(".details .name"), /^sweep/);
  assert.equal(parseInt(facts.Rank), truth.slow_rank);
  assertShows(facts.Start, json.findings[0].example_from_ns);
  assert.equal(facts["Critical path"], "yes");
  await page.mouse.move(
    ...(await pointAt(page, `r${truth.slow_rank ^ 1}`, json.findings[0].example_to_ns - 20_000)),
  );
  assert.equal(await page.textContent(".tooltip strong"), "MPI_Allreduce");
  assert.match((await factsIn(page, ".tooltip")).Waited, new RegExp(`for rank ${truth.slow_rank}`));
});

test("where the overview ends it says so, and gives no figure by name", async (t) => {
  const page = await visit(t, directory, "file", closely);
  assert.match(await page.textContent("footer"), /no finer detail/);
  await press(page, "m");
  assert.match(await page.textContent(".statistics"), /Kernel about \d+%.*tcmpi view/);
  assert.deepEqual(await rowsIn(page, ".statistics"), []);
});

test("a link to an event that the overview lacks selects nothing", async (t) => {
  const page = await visit(
    t,
    directory,
    "file",
    `${closely}&lane=0_0_4242_-1_0&event=${time},${time + 1},0`,
  );
  assert.match(await page.textContent(".panel"), /overview lacks the event/);
});

test("the row of all ranks leads to the slow one, and so does its number", async (t) => {
  const page = await visit(t, directory, "file", "#timeline");
  await page.mouse.click(
    ...(await pointAt(page, "all", time, 1.5 + Math.floor(truth.slow_rank / 2))),
  );
  await settled(page);
  assert.equal(
    await page.getAttribute('[aria-selected="true"]', "data-row"),
    `r${truth.slow_rank}`,
  );
  await page.getByLabel("Search events").fill("rank 3");
  await press(page, "Enter");
  assert.equal(await page.getAttribute('[aria-selected="true"]', "data-row"), "r3");
});

test("a slow answer does not take the view back to an earlier link", { skip }, async (t) => {
  const page = await visit(t, directory, "served");
  await page.route("**/pages*", (route) => setTimeout(() => route.continue().catch(() => {}), 150));
  await page.getByRole("link", { name: "Show on the timeline" }).click();
  await page.evaluate((hash) => (location.hash = hash), closely);
  assert.equal((await linkOf(page)).get("from"), String(time));
});

test("the server has each single event there", { skip }, async (t) => {
  const page = await visit(t, directory, "served", closely);
  assert.doesNotMatch(await page.textContent("footer"), /no finer detail/);
  await press(page, "m");
  const part = report(directory, "--from", `${time}ns`, "--to", `${time + 800_000}ns`);
  const rows = await rowsIn(page, ".statistics");
  for (const { name, calls } of part.mpi_calls) {
    assertShows(
      rows.find((row) => row.name === name && row.kind === "MPI call").events,
      calls,
      name,
    );
  }
});

test("in a folded node, the slow rank's line stands out and unfolds it", { skip }, async (t) => {
  const node = truth.slow_rank - (truth.slow_rank % 8);
  const page = await visit(t, directory, "served", "#timeline");
  const kernelShare = async (rank) => {
    await page.mouse.move(...(await pointAt(page, `n${node}`, time, 3 + 4 * (rank - node))));
    assert.equal(await page.textContent(".tooltip strong"), `Rank ${rank}`);
    return Number(/Kernel about (\d+)/.exec((await factsIn(page, ".tooltip")).GPU)[1]);
  };
  for (const rank of [truth.slow_rank ^ 1, truth.slow_rank]) {
    const planted = (100 * truth.kernel_ns[rank]) / truth.elapsed_ns;
    assert.ok(Math.abs((await kernelShare(rank)) - planted) < 6);
  }
  await page.mouse.down();
  await page.mouse.up();
  await settled(page);
  assert.equal(
    await page.getAttribute('[aria-selected="true"]', "data-row"),
    `r${truth.slow_rank}`,
  );
});
