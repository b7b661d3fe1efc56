/** Where the playground's files are. */

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import * as v from "valibot";
import { parse } from "yaml";
import { Lesson } from "../src/scenario.ts";

const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

export const SOURCES = path("../src");
export const ENGINE = path("../../target/playground-engine/engine_bg.wasm");
export const BUILT = path("../../target/playground");
export const SCREENSHOT = path("../../docs/playground.png");

export function lessons(): Lesson[] {
  return v.parse(v.array(Lesson), parse(readFileSync(path("../lessons.yaml"), "utf8")));
}
