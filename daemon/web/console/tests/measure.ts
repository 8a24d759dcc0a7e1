// Not a test: prints the console's figures. See docs/figures.md.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { shows, withConsole } from "./support/browser";
import { TestStation } from "./support/station";
import { ask, stalledBrowser } from "./support/web_client";

const POINTS = 1_000_000;

function median(values: number[]): string {
  return (values.sort((a, b) => a - b)[values.length >> 1] ?? NaN).toFixed(0);
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

// In turns, so that other load on the machine falls on both alike.
async function measureSweeps(station: TestStation): Promise<void> {
  // Sweeps alternate in direction, and the two need not take equally long.
  const outAndBack = async (): Promise<number> => (await timed(() => station.sweep().then(() => station.sweep()))) / 2;
  const alone: number[] = [];
  const watched: number[] = [];
  for (let round = 0; round < 5; ++round) {
    alone.push(await outAndBack());
    const stalled = await Promise.all([1, 2, 3, 4].map(() => stalledBrowser(station)));
    await ask(station, "/data/live", {}, "{}");
    const sweep = { over: false };
    const watch = async (): Promise<void> => {
      while (!sweep.over) await ask(station, "/data/live", {}, "{}");
    };
    const watchers = [watch(), watch()];
    watched.push(await outAndBack());
    sweep.over = true;
    await Promise.all(watchers);
    for (const { socket } of stalled) socket.destroy();
  }
  console.log(`A sweep: ${median(alone)} ms alone, ${median(watched)} ms with 4 stalled and 2 live browsers`);
}

// Replaces the cloud of inspection 1 with a wavy sheet.
function storeLargeCloud(station: TestStation): void {
  const file = join(station.state, "clouds/1.ply");
  const [header = ""] = readFileSync(file, "latin1").split(/(?<=end_header\n)/);
  const body = Buffer.alloc(21 * POINTS);
  for (let i = 0; i < POINTS; ++i) {
    const [x, y] = [Math.floor(i / 1000) / 10, (i % 1000) / 10];
    [x, y, 10 * Math.sin(x / 9) * Math.cos(y / 7), 0.01].forEach((value, k) =>
      body.writeFloatLE(value, 21 * i + 4 * k),
    );
  }
  writeFileSync(file, Buffer.concat([Buffer.from(header.replace(/vertex \d+/, `vertex ${POINTS}`)), body]));
}

async function measureCloud(station: TestStation, page: Page, id: number): Promise<void> {
  const serving = await timed(() => ask(station, "/data/part", {}, `{"id":${id}}`));
  const opening = await timed(async () => {
    await page.goto(`${station.url}#part/${id}`);
    await shows(page.locator("h2"), `Inspection ${id}`);
  });
  const points = await page.locator(".viewport").getAttribute("data-points");
  const frames = await page.evaluate(async () => {
    const times: number[] = [];
    for (let frame = 0; frame < 120; ++frame) {
      const deltaY = frame % 20 < 10 ? 20 : -20;
      document
        .querySelector(".stage canvas")
        ?.dispatchEvent(new WheelEvent("wheel", { deltaY, clientX: 500, clientY: 400 }));
      times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, i) => time - (times[i] ?? 0));
  });
  console.log(
    `${points ?? ""} points: ${serving.toFixed(0)} ms to serve, ${opening.toFixed(0)} ms to open, ${median(frames)} ms a frame while zooming`,
  );
}

void TestStation.with(async (station) => {
  await measureSweeps(station);
  storeLargeCloud(station);
  await withConsole(station, null, async (page) => {
    for (const id of [2, 1]) await measureCloud(station, page, id);
    for (const [signal, how] of [
      ["SIGSTOP", "falls silent"],
      ["SIGKILL", "dies"],
    ] as const) {
      await page.goto(`${station.url}#history`);
      await shows(page.locator("body:not(.offline) .yield"), "%");
      station.signal(signal);
      const greying = await timed(() => page.waitForFunction(() => document.body.classList.contains("offline")));
      console.log(`The page greys ${greying.toFixed(0)} ms after the station ${how}`);
      station.signal("SIGCONT");
    }
  });
  await station.stop("SIGKILL");
});
