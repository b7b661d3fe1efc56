/** The built page in headless Chromium, for the tests, the benchmark and the screenshot. */

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { host } from "./host.ts";

export interface Site {
  url: string;
  /** A page that has not yet gone anywhere. */
  blank(options?: BrowserContextOptions): Promise<Page>;
  /** The playground at a link's fragment, once it has answered. */
  open(fragment?: string, options?: BrowserContextOptions): Promise<Page>;
  close(): Promise<void>;
}

/** The browser that `$CHROMIUM` names, or else the one on the `PATH`. */
function executable(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = process.env.CHROMIUM ?? names.flatMap((name) => folders.map((at) => join(at, name))).find(existsSync);
  if (!found) throw new Error("no chromium is on the PATH; $CHROMIUM can name one");
  return found;
}

export async function start(): Promise<Site> {
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  const browser = await chromium.launch({ executablePath: executable(), args });
  const { url, close } = await host(0);
  const blank = (options?: BrowserContextOptions) =>
    browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  return {
    url,
    blank,
    async open(fragment = "", options) {
      const page = await blank(options);
      await page.goto(url + fragment);
      await answered(page);
      return page;
    },
    async close() {
      await browser.close();
      await close();
    },
  };
}

/** Waits until the page shows the answer to what it now holds. */
export async function answered(page: Page): Promise<void> {
  await page.locator('main[aria-busy="false"]').waitFor();
}

export function editor(page: Page, name: string): Locator {
  return page.getByRole("textbox", { name, exact: true });
}

/** Pastes text in place of all that an editor holds. */
export async function paste(page: Page, name: string, text: string): Promise<void> {
  await editor(page, name).press("ControlOrMeta+a");
  await editor(page, name).evaluate((element, pasted) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", pasted);
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }, text);
  await answered(page);
}

/** Picks one of a group's choices. */
export async function choose(page: Page, group: string, name: string | RegExp): Promise<void> {
  await page.getByRole("group", { name: group, exact: true }).getByRole("radio", { name }).check();
  await answered(page);
}
