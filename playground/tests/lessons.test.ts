/** Every lesson plays, and shows what engine/tests/lessons.rs holds the kmend program to. */

import assert from "node:assert/strict";
import { after, test } from "node:test";
import type { Locator } from "playwright-core";
import { answered, choose, editor, paste, start } from "../scripts/browser.ts";
import { lessons } from "../scripts/project.ts";
import { STAGES } from "../src/scenario.ts";

const site = await start();
const page = await site.open();
const crashes: Error[] = [];
page.on("pageerror", (error) => crashes.push(error));
after(() => site.close());

async function open(title: string): Promise<void> {
  await page.getByRole("button", { name: title.replaceAll("`", "") }).click();
  await answered(page);
}

async function outcome(shown: Locator): Promise<string | string[]> {
  const isRefused = (await shown.locator(".verdict").getAttribute("data-state")) === "refused";
  return isRefused ? "refused" : shown.locator("li.lost .path").allTextContents();
}

async function account(stage: string): Promise<string> {
  await choose(page, "Stage", stage);
  return page.locator(".account").innerText();
}

const owners = (text: string) => page.locator(".stage .line", { hasText: text }).last().locator(".owner");

for (const lesson of lessons()) {
  test(`the lesson ${lesson.id} plays`, async () => {
    await open(lesson.title);
    assert.equal(await page.locator(".live .problem").count(), 0);
    assert.equal(lesson.expect.length, lesson.writes.length);
    for (const [at, expected] of lesson.expect.entries()) {
      await choose(page, "Writes", new RegExp(`^${at + 1}\\.`));
      assert.deepEqual(await Promise.all((await page.locator(".outcome").all()).map(outcome)), expected);
      for (const stage of STAGES) assert.notEqual(await account(stage), "");
    }
    assert.deepEqual(crashes, []);
  });
}

test("a dropped field is followed from the request to the store", async () => {
  await open("Scale, apply, drop");
  assert.match(await editor(page, "Last applied").innerText(), /replicas: 2/);
  assert.match(await account("Sent"), /strategic-merge-patch.*replicas: null/s);
  assert.match(await account("Merged"), /spec\.replicas.*removed by kubectl's three-way patch/s);
  assert.match(await account("Defaulted"), /spec\.replicas\s+1\s+filled in by a default/);
  assert.match(await account("Stored"), /2 → 1\s+left the file, so the default applies/);
  assert.match(await page.locator('.stage .line[data-mark="lost"]').innerText(), /replicas: 2/);
  assert.equal(await page.locator(".prompt").innerText(), "kmend apply -f manifest.yaml");
});

test("a conflict stops at the merge, and force takes the field from its owner", async () => {
  await open("Pipeline and autoscaler");
  assert.match(await account("Merged"), /conflict.*autoscaler/s);
  assert.equal(await owners("replicas:").getAttribute("aria-label"), "owned by autoscaler (scale)");
  assert.notEqual(await owners("replicas:").innerText(), await owners("image:").innerText());
  await page.getByLabel("Force conflicts").check();
  await answered(page);
  assert.match(await account("Stored"), /9 → 2\s+taken from autoscaler/);
  assert.equal(await owners("replicas:").getAttribute("aria-label"), "owned by pipeline");
});

test("findings stand at their lines, and go when the text is mended", async () => {
  await open("no and 1.10 in YAML");
  assert.match(await account("Sent"), /country: false\s+version: 1\.1\n/);
  assert.deepEqual(await page.locator(".cm-lintRange-error").allTextContents(), ["no", "1.10"]);
  await paste(
    page,
    "Your file",
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {country: 'no'}}",
  );
  assert.equal(await page.locator(".cm-lintRange-error").count(), 0);
  assert.deepEqual(await outcome(page.locator(".outcome")), ["data.version"]);
});

test("a policy refuses in admission, after the merge", async () => {
  await open("A policy that denies");
  assert.match(await account("Merged"), /nginx:1\.27 → nginx:latest/);
  assert.match(await account("Admitted"), /an image must name its version/);
});

test("a new write meets the patch that was kept, and a step back undoes it", async () => {
  await open("One image, three patches");
  await page.getByRole("button", { name: "Add a write" }).click();
  await choose(page, "Way", "Scale");
  assert.match(await account("Stored"), /2 → 3/);
  assert.doesNotMatch(await page.locator(".stage .listing").innerText(), /image: envoy/);
  await page.getByRole("button", { name: "Step back" }).click();
  await page.getByRole("radio", { name: "Strategic merge patch" }).check();
  await choose(page, "Writes", "scale to 3");
  assert.match(await page.locator(".stage .listing").innerText(), /image: envoy/);
});

test("a lesson does not destroy the user's own text", async () => {
  await paste(page, "Live object", "# my own text");
  await open("Three ways to delete");
  await page.getByRole("button", { name: "Go back to your own edits" }).click();
  await answered(page);
  assert.equal(await editor(page, "Live object").innerText(), "# my own text");
});

test("the release decides which kinds there are", async () => {
  await paste(page, "Live object", "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicy}");
  const newest = await page.locator(".live .problem").innerText();
  await page.getByLabel("Kubernetes").selectOption("1.34");
  await answered(page);
  assert.notEqual(await page.locator(".live .problem").innerText(), newest);
  await open("One image, three patches");
  assert.match((await page.locator(".command").textContent()) ?? "", /KMEND_KUBERNETES_VERSION=1\.34/);
});
