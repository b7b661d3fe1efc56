/** Takes the manual's screenshot, and makes it small with pngquant. */

import { execFileSync } from "node:child_process";
import { start } from "./browser.ts";
import { SCREENSHOT } from "./project.ts";

const site = await start();
const page = await site.open("#lesson=image");
const last = await page.locator(".stages").boundingBox();
const clip = { x: 0, y: 0, width: 1440, height: last ? last.y + last.height + 12 : 900 };
await page.screenshot({ path: SCREENSHOT, fullPage: true, clip });
await site.close();
execFileSync("pngquant", ["--force", "--nofs", "--strip", "--output", SCREENSHOT, "128", SCREENSHOT]);
