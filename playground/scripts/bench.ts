/** Measures the time from a keystroke until the page has laid out the answer, in each lesson. */

import type { Page } from "playwright-core";
import { answered, start } from "./browser.ts";
import { lessons } from "./project.ts";

const KEYSTROKES = 20;

const STOPWATCH = `{
  const main = document.querySelector("main");
  let pressed = 0;
  addEventListener("keydown", (event) => { pressed = event.timeStamp; }, true);
  new MutationObserver(() => {
    if (main.ariaBusy !== "false") return;
    main.getBoundingClientRect();
    globalThis.report?.(performance.now() - pressed);
  }).observe(main, { attributeFilter: ["aria-busy"] });
}`;

/** The median and the 90th percentile. Each keystroke goes into a comment, so that the write stays valid. */
async function measure(page: Page, editor: RegExp): Promise<string> {
  await page.getByRole("textbox", { name: editor }).press("ControlOrMeta+End");
  await page.keyboard.type("#");
  await answered(page);
  const times: number[] = [];
  for (let count = 0; count < KEYSTROKES; count++) {
    await page.evaluate("void (globalThis.time = new Promise((resolve) => { globalThis.report = resolve; }))");
    await page.keyboard.press("x");
    times.push(await page.evaluate<number>("globalThis.time"));
    await page.waitForTimeout(100);
  }
  times.sort((a, b) => a - b);
  return [0.5, 0.9].map((share) => times[Math.floor(times.length * share)]?.toFixed(0)).join(" / ");
}

const site = await start();
const page = await site.open();
await page.evaluate(STOPWATCH);
const table: Record<string, Record<string, string>> = {};
for (const { id, title } of lessons()) {
  await page.getByRole("button", { name: title.replaceAll("`", "") }).click();
  table[id] = {
    "in the change": await measure(page, /^(Strategic merge patch|Your file)$/),
    "in the live object": await measure(page, /^Live object$/),
  };
}
console.log("Milliseconds from a keystroke to its answer: median / 90th percentile");
console.table(table);
await site.close();
