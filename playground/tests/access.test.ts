/** The page by keyboard, at a phone's width, and in light and dark. */

import assert from "node:assert/strict";
import { after, test } from "node:test";
import axe from "axe-core";
import type { Locator, Page } from "playwright-core";
import { answered, editor, start } from "../scripts/browser.ts";

const site = await start();
after(() => site.close());

const LOOKS = [
  { lesson: "image", colorScheme: "light", width: 1440 },
  { lesson: "conflict", colorScheme: "dark", width: 1440 },
  { lesson: "replicas", colorScheme: "light", width: 360 },
  { lesson: "image", colorScheme: "dark", width: 360 },
] as const;

for (const { lesson, colorScheme, width } of LOOKS) {
  test(`the lesson ${lesson} fits ${width} pixels, and passes axe in the ${colorScheme} scheme`, async () => {
    const page = await site.open(`#lesson=${lesson}`, { colorScheme, viewport: { width, height: 800 } });
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), width);
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate<axe.AxeResults>("axe.run({preload: false})");
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    assert.deepEqual(found, []);
    await page.close();
  });
}

async function tabTo(page: Page, target: Locator): Promise<void> {
  for (let presses = 0; presses < 40; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press("Tab");
  }
  assert.fail(`Tab does not reach ${target}`);
}

test("the keyboard alone opens a lesson, edits it and steps through the write", async () => {
  const page = await site.open();
  await tabTo(page, page.getByRole("button", { name: "Three ways to delete" }));
  await page.keyboard.press("Enter");
  await tabTo(page, editor(page, "Strategic merge patch"));
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.type("spec: {replicas: 7}");
  await answered(page);
  await tabTo(page, page.getByRole("radio", { name: "Stored" }));
  for (const _ of ["Admitted", "Defaulted", "Merged"]) await page.keyboard.press("ArrowLeft");
  assert.match(await page.locator(".account").innerText(), /1 → 7\s+set by the strategic merge patch/);
  await tabTo(page, page.getByRole("button", { name: "Copy the whole script" }));
});
