/** Bundles the page into target/playground/. `cargo xtask playground` builds the engine first, and then runs this. */

import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { type BuildOptions, build } from "esbuild";
import { BUILT, ENGINE, lessons, SOURCES } from "./project.ts";

const MOST_BYTES = 2_500_000;

/** Writes a file under a name that changes with its content, so that no cache can mix two builds. */
function publish(name: string, ending: string, content: Uint8Array | string): string {
  const file = `${name}-${createHash("sha256").update(content).digest("hex").slice(0, 10)}.${ending}`;
  writeFileSync(join(BUILT, file), content);
  return file;
}

async function bundle(entry: string, options: BuildOptions = {}): Promise<string> {
  const shared: BuildOptions = { bundle: true, minify: true, format: "iife", target: "es2022", legalComments: "eof" };
  const built = await build({ ...shared, ...options, entryPoints: [join(SOURCES, entry)], write: false });
  return built.outputFiles.map((file) => file.text).join("");
}

rmSync(BUILT, { recursive: true, force: true });
mkdirSync(BUILT, { recursive: true });

const engine = gzipSync(readFileSync(ENGINE), { level: 9 });
const facts = {
  engineFile: publish("engine", "wasm.gz", engine),
  engineBytes: engine.length,
  worker: await bundle("worker.ts"),
  lessons: lessons(),
};
const script = publish("page", "js", await bundle("main.tsx", { define: { BUILD: JSON.stringify(facts) } }));
const style = publish("page", "css", await bundle("styles/index.css"));
const page = readFileSync(join(SOURCES, "index.html"), "utf8");
writeFileSync(join(BUILT, "index.html"), page.replace("page.js", script).replace("page.css", style));

const compressed = (file: string) => (file.endsWith(".gz") ? engine : gzipSync(readFileSync(join(BUILT, file))));
const bytes = readdirSync(BUILT).reduce((sum, file) => sum + compressed(file).length, 0);
console.log(`target/playground/ has ${bytes.toLocaleString("en")} bytes, compressed by gzip`);
if (bytes > MOST_BYTES) {
  console.error(`That is more than the limit of ${MOST_BYTES.toLocaleString("en")}.`);
  process.exitCode = 1;
}
