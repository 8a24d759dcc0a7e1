import assert from "node:assert/strict";
import { test } from "node:test";
import { Draft, numbersOf, Signed } from "../src/recipe/draft";
import { likelyHeights } from "../src/recipe/heights";

const RECIPE = `# The lid.
format: stria-recipe/1
features:
  plane:
    fit: plane # The datum.
    region: {min: [0, 0, -1.0], max: [9, 9, 1]}
measurements:
  flat: {flatness: plane, tolerance: 0.10}
  step: {distance: [plane, plane], nominal: 2.50, tolerance: [+0.1, +0.2], slot: 7}
`;

void test("an edit changes only what it is about", () => {
  const draft = new Draft(RECIPE);
  draft.set(["measurements", "step", "nominal"], 2.6);
  assert.equal(draft.text, RECIPE.replace("2.50", "2.6"));
  assert.deepEqual(numbersOf(new Map(draft.entries("measurements")).get("step")?.tolerance), [0.1, 0.2]);
  draft.set(["measurements", "step", "tolerance"], [new Signed(0.2), new Signed(0.3)]);
  assert.match(draft.text, /tolerance: \[\+0.2, \+0.3\], slot: 7/);
});

void test("a feature's new name reaches all that name it, and nothing else", () => {
  const draft = new Draft(RECIPE);
  draft.rename("features", "plane", "base");
  assert.equal(draft.text, RECIPE.replace(/(?<!fit: )plane/g, "base"));
  assert.throws(() => draft.rename("measurements", "flat", "step"));
});

void test("a plane's region takes the surface that fills most of it", () => {
  const step = Float32Array.from(Array.from({ length: 100 }, (_, x) => [x, 0, x < 70 ? 0 : 20]).flat());
  const across = (from: number, to: number, fit: string) =>
    likelyHeights(step, { min: [from, -1, 0], max: [to, 1, 0] }, fit);
  assert.deepEqual(across(0, 99, "plane"), [-1.5, 1.5]);
  assert.deepEqual(across(60, 99, "plane"), [18.5, 21.5]);
  assert.deepEqual(across(0, 99, "edge"), [18, 22]);
  assert.equal(across(200, 300, "plane"), null);
});
