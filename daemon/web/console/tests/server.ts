import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, TestStation } from "./support/station";
import { ask, BareWebSocket, stalledBrowser, UPGRADE } from "./support/web_client";

async function checksHostAndOrigin(station: TestStation): Promise<void> {
  const { origin, port } = new URL(station.url);
  const status = async (path: string, headers: Record<string, string>): Promise<number> =>
    (await ask(station, path, headers)).status;
  const page = await ask(station, "/");
  assert.match(page.bytes.toString(), /<title>Stria/);
  assert.match(String(page.headers["content-security-policy"]), /frame-ancestors 'none'/);
  assert.equal(await status("/station.yaml", {}), 404);
  assert.equal(await status("/", { Host: `LocalHost:${port}` }), 200);
  assert.equal(await status("/", { Host: `line3.example:${port}` }), 403);
  assert.equal(await status("/rpc", { ...UPGRADE, Origin: origin }), 101);
  for (const other of ["http://other.example", "null", "", `${origin}0`]) {
    assert.equal(await status("/rpc", { ...UPGRADE, Origin: other }), 403, other);
  }
  assert.equal(await status("/rpc", { ...UPGRADE, Host: "other.example", Origin: "http://other.example" }), 403);
}

async function checksTokens(station: TestStation): Promise<void> {
  assert.equal(statSync(join(station.state, "console/engineer.token")).mode & 0o777, 0o600);
  const wrong = `stria, token.${station.token("engineer").slice(0, -1)}`;
  assert.equal((await ask(station, "/rpc", { ...UPGRADE, "Sec-WebSocket-Protocol": wrong })).status, 401);
  const viewer = await BareWebSocket.open(station, "");
  const operator = await BareWebSocket.open(station, station.token("operator"));
  for (const method of ["start", "sweep", "use_recipe"]) assert.match(await viewer.call(method), /is for an operator/);
  for (const method of ["laser_on", "save_recipe", "save_rig", "set_exposure", "console.links"]) {
    assert.match(await operator.call(method), /is for an engineer/);
  }
  assert.match(await viewer.call("stop"), /"state":"stopped"/);
  assert.match(await operator.call("start"), /"state":"ready"/);
  const tried = await ask(station, "/data/try", { Authorization: `Bearer ${station.token("operator")}` }, "{}");
  assert.equal(tried.status, 403);
}

async function namesBadInput(station: TestStation): Promise<void> {
  const engineer = { Authorization: `Bearer ${station.token("engineer")}` };
  for (const [name, body, complaint] of [
    ["part", "{", /parse error/],
    ["part", "[".repeat(10_000), /nested deeper than 32/],
    ["part", '{"id":999}', /no inspection 999/],
    ["part", '{"scan":999}', /a later scan/],
    ["file", '{"name":"cloud.exe"}', /must end in .ply/],
    ["history", '{"limit":1e9}', /limit/],
    ["live", '{"markers":"x"}', /must name a dictionary/],
    ["try", '{"text":"format: stria-recipe/1\\nfeatures: {a: {fit: plain}}"}', /did you mean 'plane'/],
  ] as const) {
    assert.match((await ask(station, `/data/${name}`, engineer, body)).bytes.toString(), complaint);
  }
  assert.equal((await ask(station, "/data/try", { "Content-Length": 2 << 20 }, "")).status, 413);
}

async function outrunsStalledBrowser(station: TestStation): Promise<void> {
  const stalled = await stalledBrowser(station);
  assert.equal((await station.sweep()).verdict, "pass");
  stalled.socket.destroy();
}

// This client answers no ping, as if its cable were pulled.
async function dropsSilentBrowserAndItsLaser(station: TestStation): Promise<void> {
  const engineer = await BareWebSocket.open(station, station.token("engineer"));
  assert.match(await engineer.call("laser_on"), /"laser":"on"/);
  await eventually("it is disconnected", () => engineer.socket.readableEnded || engineer.socket.destroyed);
  assert.notEqual((await station.status()).laser, "on");
}

async function obeysItsSection(station: TestStation): Promise<void> {
  const clouds = join(station.state, "clouds");
  await ask(station, "/data/part", {}, "{}");
  const quota = (1.5 * statSync(join(clouds, "1.ply")).size) / 1e6;
  await station.restartWith(`web: {hosts: [Line3.example], without_token: nothing, clouds_mb: ${quota}}`);
  assert.equal((await ask(station, "/", { Host: "line3.example" })).status, 200);
  assert.equal((await ask(station, "/rpc", UPGRADE)).status, 401);
  assert.equal((await ask(station, "/data/history", {}, "{}")).status, 401);
  await station.sweep();
  await eventually("the older cloud has made way", () => readdirSync(clouds).join() === "2.ply");
  const operator = { Authorization: `Bearer ${station.token("operator")}` };
  const gone = await ask(station, "/data/file", operator, '{"id":1,"name":"cloud.ply"}');
  assert.match(gone.bytes.toString(), /no longer kept/);
  assert.equal((await ask(station, "/data/file", operator, '{"id":1,"name":"report.csv"}')).status, 200);
}

void test("the web server", (context) =>
  TestStation.with(async (station) => {
    for (const story of [
      checksHostAndOrigin,
      checksTokens,
      outrunsStalledBrowser,
      namesBadInput,
      dropsSilentBrowserAndItsLaser,
      obeysItsSection,
    ]) {
      await context.test(story.name, () => story(station));
    }
  }));
