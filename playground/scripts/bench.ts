/** Measures the time from a keystroke until the page has laid out the answer, in each lesson. */

import { answered, start } from "./browser.ts";
import { lessons } from "./project.ts";

const KEYSTROKES = 40;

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

const site = await start();
console.log("lesson            median  90th percentile");
for (const { id } of lessons()) {
  const page = await site.open(`#lesson=${id}`);
  await page.evaluate(STOPWATCH);
  // Each keystroke goes into a comment, so that the whole write is made again. The engine keeps no answers.
  await page.getByRole("textbox", { name: /^(Strategic merge patch|Your file)$/ }).press("ControlOrMeta+End");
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
  const at = (share: number) => `${times[Math.floor(times.length * share)]?.toFixed(0)} ms`.padStart(7);
  console.log(`${id.padEnd(17)}${at(0.5)}  ${at(0.9)}`);
  await page.close();
}
await site.close();
