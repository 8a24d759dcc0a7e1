import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { enter, press, shows, visit, withConsole } from "./support/browser";
import { TestStation } from "./support/station";

const HOSTILE_ID = '<img src=x onerror="alert(1)">';

async function download(page: Page, name: string): Promise<Buffer> {
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, `Download ${name}`)]);
  return readFileSync(await file.path());
}

async function signInAndInspect(station: TestStation, page: Page): Promise<void> {
  const verdict = page.locator(".verdict .word");
  await shows(verdict, "Ready");
  await press(page, "Sweep");
  await enter(page, "Token", "0123456789abcdef");
  await shows(page.locator("dialog"), "That token is wrong");
  assert.equal((await station.status()).scans, 0);
  await enter(page, "Token", station.token("operator"));
  await shows(page.locator(".user"), "Operator");

  await page.getByLabel("Part id").fill(HOSTILE_ID);
  await press(page, "Sweep");
  await shows(verdict, "Pass");
  await shows(page.locator(".verdict p"), HOSTILE_ID);
  const height = await page.locator(".measurement", { hasText: "height" }).locator(".value b").innerText();
  assert.ok(Math.abs(Number(height) - 20) < 0.1, height);

  await page.getByLabel("Simulated part").selectOption("bad-block");
  await press(page, "Sweep");
  await shows(verdict, "Scrap");
}

async function rideOutRestart(station: TestStation, page: Page): Promise<void> {
  const verdict = page.locator(".verdict .word");
  await station.call("simulate", { part: "block" });
  await station.sweep();
  await shows(verdict, "Pass");
  // As when a cable is pulled: nothing closes, and nothing comes.
  station.signal("SIGSTOP");
  await shows(page.locator("body.offline .verdict .word"), "Offline");
  await station.stop("SIGKILL");
  await station.start();
  await shows(page.locator("body:not(.offline) .verdict .word"), "Ready");
  await shows(page.locator(".results .note"), "Earlier: No. 3");
  await press(page, "Sweep");
  await shows(page.locator(".verdict"), /Pass\s*No. 4/);
}

async function lookBack(page: Page): Promise<void> {
  await visit(page, "History");
  await shows(page.locator(".yield"), /75.0 %\s*of 4 parts/);
  assert.equal(await page.locator(".control-chart").count(), 2);
  await shows(page.locator(".control-chart", { hasText: "height" }), /Mean\s*(19.99|20.00).*Cpk\s*\d/s);
  await page.getByRole("link", { name: HOSTILE_ID }).click();
  await shows(page.locator("h2"), "Inspection 1");
  assert.equal(await page.locator("main img").count(), 0);
  const points = Number(await page.locator(".viewport").getAttribute("data-points"));
  assert.ok(points > 5000, `${points} points`);
  assert.equal((await download(page, "cloud.csv")).toString().trim().split("\n").length, points + 1);
  const mesh = await download(page, "mesh.stl");
  assert.ok(mesh.readUInt32LE(80) > points);
  assert.match((await download(page, "report.html")).toString(), /part &#60;img src=x/);
}

async function meetFault(station: TestStation, page: Page): Promise<void> {
  await visit(page, "Run");
  await station.call("simulate", { camera: "right", fault: "unplugged" });
  await shows(page.locator(".faults"), /A camera is disconnected. Check its cable/);
  await press(page, "Stop");
  await shows(page.locator(".verdict .word"), "Stopped");
}

void test("an operator inspects parts, rides out a restart, and looks back", () =>
  TestStation.with((station) =>
    withConsole(station, null, async (page) => {
      await signInAndInspect(station, page);
      await rideOutRestart(station, page);
      await lookBack(page);
      await meetFault(station, page);
    }),
  ));
