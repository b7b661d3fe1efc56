/** Odd and bad input, links, and what may leave the page. */

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import type { Page, Route } from "playwright-core";
import { answered, choose, editor, paste, start } from "../scripts/browser.ts";
import { BUILT } from "../scripts/project.ts";

const site = await start();
after(() => site.close());

const MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  size: small\n";
const SECRET = "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {password: hunter2}}";

const strategic = (page: Page) => page.locator('[data-patch="strategic"] .outcome').innerText();

async function assertAnswers(page: Page, live = MAP): Promise<void> {
  await paste(page, "Live object", live);
  await paste(page, "Strategic merge patch", "data: {size: large}");
  assert.match(await strategic(page), /data\.size\s+small → large/);
  assert.equal(await page.getByRole("alert").innerText(), "");
}

async function share(page: Page): Promise<string> {
  await page.getByRole("button", { name: "Share" }).click();
  return new URL(await page.getByRole("textbox", { name: "Link" }).inputValue()).hash;
}

test("a paste with a BOM and CRLF gives the same answer", async () => {
  const page = await site.open();
  await assertAnswers(page, `\ufeff${MAP.replaceAll("\n", "\r\n")}`);
  await paste(page, "Strategic merge patch", '\ufeff{\r\n"data": {"size": "huge"}\r\n}\r\n');
  assert.match(await strategic(page), /small → huge/);
});

test("markup stays text", async () => {
  const page = await site.open();
  const markup = "<img src=x onerror=alert(1)><marquee>";
  await paste(page, "Live object", MAP);
  await choose(page, "Way", "Server-side apply");
  await page.getByRole("textbox", { name: "Field manager" }).fill(markup);
  await paste(page, "Your file", MAP.replace("size: small", `note: ${markup}`));
  for (const part of [".account", ".stage .legend", ".stage .lines", ".timeline", ".prompt"]) {
    assert.ok((await page.locator(part).innerText()).includes(markup), part);
  }
  await paste(page, "Your file", `${MAP}${markup}: 1`);
  assert.ok((await page.locator(".outcome .problem").innerText()).includes(markup));
  assert.equal(await page.locator("img[onerror], marquee").count(), 0);
});

test("bad input gets its message, and the page goes on", async () => {
  const page = await site.open();
  const aliases = Array.from({ length: 12 }, (_, at) => `k${at + 1}: &k${at + 1} [${`*k${at}, `.repeat(9)}*k${at}]`);
  const inputs: [string, RegExp][] = [
    ["a: [1,\nb: : c", /live\.yaml:\d/],
    ["just words", /not a Kubernetes object/],
    [MAP.replace("ConfigMap", "ConfigMop"), /ConfigMop/],
    [`${MAP}deep: ${"[".repeat(2000)}${"]".repeat(2000)}`, /nested more than 512 deep/],
    [`${MAP}deep: ${"[".repeat(500)}${"]".repeat(500)}`, /unknown field/],
    [`${MAP}k0: &k0 text\n${aliases.join("\n")}`, /alias/],
  ];
  for (const [text, message] of inputs) {
    await paste(page, "Live object", text);
    assert.match(await page.locator(".live .problem.error").first().innerText(), message);
  }
  await paste(page, "Live object", "");
  assert.match(await strategic(page), /no live object/);
  await assertAnswers(page);
});

for (const [fault, code, message] of [
  ["traps", 'throw new WebAssembly.RuntimeError("unreachable")', /engine stopped on this input: unreachable/],
  ["never answers", "for (;;);", /took more than 10 seconds/],
] as const) {
  test(`an engine that ${fault} is replaced`, async () => {
    const page = await site.blank();
    await page.clock.install();
    await page.goto(site.url);
    await answered(page);
    // The worker's bindings decode each answer, so this breaks the next one.
    await page.workers()[0]?.evaluate(`void (TextDecoder.prototype.decode = () => { ${code} })`);
    await editor(page, "Live object").press("Enter");
    if (fault === "never answers") await page.clock.fastForward(11_000);
    await answered(page);
    assert.match(await page.getByRole("alert").innerText(), message);
    await assertAnswers(page);
  });
}

test("a link brings back the whole scenario, and a damaged one says so", async () => {
  const page = await site.open("#lesson=conflict");
  await page.getByLabel("Kubernetes").selectOption("1.35");
  await page.getByRole("textbox", { name: "Field manager", exact: true }).fill("déploiement ☸");
  await answered(page);
  const fragment = await share(page);
  const copy = await site.open(fragment);
  for (const part of [".stages", ".command", ".timeline"]) {
    assert.equal(await copy.locator(part).textContent(), await page.locator(part).textContent());
  }
  for (const damaged of [fragment.slice(0, -9), "#v1=%%%", "#lesson=none"]) {
    await copy.goto("about:blank");
    await copy.goto(site.url + damaged);
    await answered(copy);
    assert.match(await copy.getByRole("alert").innerText(), /link is damaged/);
    assert.match(await strategic(copy), /nginx:1\.28/);
  }
});

test("no link is made of a Secret before a warning", async () => {
  const page = await site.open();
  await paste(page, "Live object", SECRET);
  await page.getByRole("button", { name: "Share" }).click();
  assert.match(await page.getByRole("dialog").innerText(), /can read the Secret's values/);
  assert.equal(await page.getByRole("textbox", { name: "Link" }).count(), 0);
  assert.equal(page.url(), site.url);
  await page.getByRole("button", { name: "Make the link anyway" }).click();
  assert.match(await page.getByRole("textbox", { name: "Link" }).inputValue(), /#v1=/);
});

test("once it has loaded, the page makes no request and may make none", async () => {
  const page = await site.open();
  const requests: string[] = [];
  page.context().on("request", (request) => requests.push(request.url()));
  await assertAnswers(page);
  await share(page);
  assert.deepEqual(requests, []);
  const attempt = `fetch(${JSON.stringify(site.url)}, {mode: "no-cors"}).then(() => "sent", () => "refused")`;
  assert.equal(await page.evaluate(attempt), "refused");
  assert.equal(await page.workers()[0]?.evaluate(attempt), "refused");
});

test("a progress bar shows until the engine has come, and a failure says why", async () => {
  const page = await site.blank();
  const held = new Promise<Route>((resolve) => page.route("**/*.wasm.gz", resolve));
  await page.goto(site.url);
  const route = await held;
  assert.ok(await page.getByRole("progressbar").isVisible());
  await route.fulfill({ status: 404 });
  await page.getByText(/could not be loaded: the host answered 404/).waitFor();
  await page.goto(pathToFileURL(join(BUILT, "index.html")).href);
  await page.getByText(/Serve this folder/).waitFor();
});
