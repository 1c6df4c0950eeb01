// The report's numbers against `report --json`, and the way from a finding to its event.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { findProgram } from "./browser.js";
import { audit, fixture, report, unevenLammps } from "./runs.js";
import { assertShows, factsIn, linkOf, rowsIn, settled, visit, WAYS } from "./visit.js";

const at = (json, name) => name.split(".").reduce((inner, key) => inner[key], json);

async function hoverOn(page, card, x, y) {
  const canvas = page.locator(`${card} canvas`);
  const { width, height } = await canvas.boundingBox();
  await canvas.hover({ position: { x: x(width), y: y(height) } });
  return { title: await page.textContent(".tooltip strong"), ...(await factsIn(page, ".tooltip")) };
}

async function checkHeadlineAndFindings(page, json) {
  const text = (selector) => page.textContent(selector);
  for (const key of ["elapsed_ns", "ranks", "events"]) {
    assertShows(await text(`.figures [data-key=${key}] dd`), json.run[key], key);
  }
  const messages = await page.locator(".finding [data-key=message]").allTextContents();
  assert.deepEqual(
    messages,
    json.findings.map(({ message }) => message),
  );
  assertShows(await text(".finding [data-key=gain_ns]"), json.findings[0].gain_ns);
  for (const basis of ["host", "gpu"].filter((name) => json.efficiency[name])) {
    const factors = await page.locator(`[data-table="efficiency.${basis}"] [data-key]`).all();
    assert.ok(factors.length >= 4);
    for (const factor of factors) {
      const key = await factor.getAttribute("data-key");
      assertShows(await factor.textContent(), json.efficiency[basis][key], key);
    }
  }
}

async function checkTables(page, json) {
  await page.getByLabel("All columns").check();
  const more = page.locator("#tables").getByRole("button", { name: "Show more" });
  while ((await more.count()) > 0) await more.first().click();
  const names = await page.$$eval("#tables [data-table]", (all) =>
    all.map((one) => one.dataset.table),
  );
  let numbers = 0;
  for (const name of names) {
    const rows = await rowsIn(page, `#tables [data-table="${name}"]`);
    const isList = Array.isArray(at(json, name));
    const [shown, expected] = isList
      ? [rows, at(json, name)]
      : [[Object.assign({}, ...rows)], [at(json, name)]];
    assert.equal(shown.length, expected.length, name);
    expected.forEach((row, position) => {
      for (const [key, value] of Object.entries(row)) {
        if (typeof value === "string" && value.length < 100)
          assert.equal(shown[position][key], value);
        if (value !== null && typeof value !== "number") continue;
        assertShows(shown[position][key], value, `${name}.${key}`);
        numbers++;
      }
    });
  }
  assert.ok(names.includes("mpi_calls") && numbers > 300, `${numbers} numbers in ${names}`);
}

async function checkCharts(page, json) {
  const count = json.ranks.length;
  await page.getByRole("button", { name: "Host time" }).click();
  for (const { rank, useful_ns, mpi_ns } of json.ranks) {
    const tip = await hoverOn(
      page,
      "#rank-bars",
      (width) => 64 + ((width - 64) * (rank + 0.5)) / count,
      () => 100,
    );
    assert.match(tip.title, new RegExp(`^Rank ${rank} on `));
    assertShows(tip["Own work"], useful_ns);
    assertShows(tip.MPI, mpi_ns);
  }
  const side = Math.min(480, 96 * count) / count;
  for (const { from, to, bytes, messages } of json.traffic) {
    const tip = await hoverOn(
      page,
      "#matrix",
      () => 76 + side * (to + 0.5),
      () => 24 + side * (from + 0.5),
    );
    assert.equal(tip.title, `rank ${from} → rank ${to}`);
    assertShows(tip.Bytes, bytes);
    assertShows(tip.Count, messages);
  }
  await page.locator("#matrix").getByRole("button", { name: "Node" }).click();
  const [node] = await rowsIn(page, "#matrix");
  assertShows(
    node.bytes,
    json.traffic.reduce((sum, { bytes }) => sum + bytes, 0),
  );
}

async function followFinding(page, json) {
  const { example_rank, example_from_ns, example_to_ns, message } = json.findings[0];
  await page.getByRole("link", { name: "Show on the timeline" }).first().click();
  await settled(page);
  const facts = await factsIn(page, ".details");
  assertShows(facts.Start, example_from_ns);
  assertShows(facts.Duration, example_to_ns - example_from_ns);
  assert.equal(parseInt(facts.Rank), example_rank);
  assert.equal(await page.textContent(".remark"), message);
  const link = await linkOf(page);
  assert.ok(link.get("from") <= example_from_ns && link.get("to") >= example_to_ns);
  assert.ok(link.get("to") - link.get("from") < 5 * (example_to_ns - example_from_ns));
  return page.textContent(".details .name");
}

const cases = [
  { name: "LAMMPS", make: unevenLammps, slow: 0, event: /^Host work$/, skip: !findProgram("lmp") },
  {
    name: "a recorded GPU run",
    make: () => fixture("format-1/gpu-uneven"),
    slow: 5,
    event: /^solver::relax_inner/,
  },
];

for (const { name, make, slow, event, skip } of cases) {
  describe(name, { skip }, () => {
    const directory = make();
    const json = report(directory);
    for (const way of WAYS) {
      test(`${way}: the page shows the numbers of report --json`, async (t) => {
        const page = await visit(t, directory, way);
        const cards = await page.$$eval(".card", (all) => all.map(({ id }) => id));
        assert.deepEqual(cards, [
          "findings",
          "efficiency",
          "heat-map",
          "rank-bars",
          "matrix",
          "tables",
        ]);
        assert.equal(await page.locator(".overview").count(), 0);
        await checkHeadlineAndFindings(page, json);
        await checkCharts(page, json);
        await checkTables(page, json);
      });

      test(`${way}: the straggler's finding leads to its event, and back`, async (t) => {
        assert.deepEqual([json.findings[0].id, json.findings[0].example_rank], ["straggler", slow]);
        const page = await visit(t, directory, way);
        assert.match(await followFinding(page, json), event);
        await page.goBack();
        assert.ok(await page.isVisible("#findings"));
      });
    }

    test("the heat map is hottest on the slow rank, and leads there", async (t) => {
      const page = await visit(t, directory, "file");
      const y = (height) => ((height - 22) * (slow + 0.5)) / json.ranks.length;
      let excess = 0;
      for (let place = 0.3; place < 0.7; place += 0.01) {
        const tip = await hoverOn(page, "#heat-map", (width) => place * width, y);
        assert.equal(tip.title, `Rank ${slow}`);
        const busy = tip["In kernels"] ?? tip["In its own work"];
        excess += (parseFloat(busy) - parseFloat(tip["Mean of all ranks"])) / 40;
      }
      assert.ok(excess > 5, `${excess} points`);
      await page.mouse.down();
      await page.mouse.up();
      await settled(page);
      assert.equal(await page.getAttribute('[aria-selected="true"]', "data-row"), `r${slow}`);
    });
  });
}

test("tables sort by any column, and are searched together", async (t) => {
  const directory = fixture("format-1/gpu-uneven");
  const page = await visit(t, directory, "file");
  const calls = report(directory).mpi_calls.map((row) => row.calls);
  const table = '#tables [data-table="mpi_calls"]';
  for (const first of [Math.max(...calls), Math.min(...calls)]) {
    await page.locator(table).getByRole("button", { name: "calls" }).click();
    assertShows((await rowsIn(page, table))[0].calls, first);
  }
  await page.getByLabel("Search all tables").fill("waitALL");
  assert.deepEqual(
    (await rowsIn(page, table)).map((row) => row.name),
    ["MPI_Waitall"],
  );
  assert.ok(await page.isHidden('#tables [data-table="kernels"]'));
});

test("the matrix has the audit's bandwidths and NCCL's collectives", async (t) => {
  const directory = fixture("format-3/gpu-all-pairs");
  const page = await visit(t, directory, "file");
  const pairs = audit(directory).pairs.filter(
    ({ layer, kind }) => layer === "nccl" && kind === "p2p",
  );
  await page.getByRole("button", { name: "NCCL sends" }).click();
  await page.locator("#matrix .card-head").getByRole("button", { name: "Bandwidth" }).click();
  const rows = await rowsIn(page, "#matrix");
  assert.ok(rows.length > 0 && pairs.some((pair) => pair.bytes_per_s));
  for (const row of rows) {
    const pair = pairs.find(({ from, to }) => `${from} ${to}` === `${row.from} ${row.to}`);
    assertShows(row.bytes_per_s, pair.bytes_per_s);
  }
  const training = await visit(t, fixture("format-3/gpu-ddp"), "file");
  assert.equal(await training.textContent("#matrix [aria-pressed=true]"), "NCCL collectives");
});

for (const [name, says] of [
  ["format-2/summary", /totals of --summary/],
  ["format-2/killed", /This run is incomplete/],
  ["format-2/gpu-left-out", /Kernels[^:]*: unavailable/],
  ["format-4/deadlock", /This run is incomplete/],
]) {
  test(`${name} says what it lacks`, async (t) => {
    const page = await visit(t, fixture(name), "file");
    assert.match(await page.textContent(".report"), says);
    assert.doesNotMatch(await page.textContent(".report"), /NaN|undefined|Infinity|\bnull\b/);
    await page.getByRole("link", { name: "Timeline", exact: true }).click();
    await settled(page);
    assert.equal(await page.locator(".failure").count(), 0);
  });
}
