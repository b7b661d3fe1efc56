/** Runs the engine apart from the page, which can then end it if an input takes too long. */

import initialise, { play, releases } from "kmend-engine";
import type { Reply } from "./answer.ts";

let ready: Promise<unknown> | undefined;

/** The first message is the compiled module, and each later one is a scenario. */
async function reply(message: WebAssembly.Module | string): Promise<Reply> {
  try {
    ready ??= initialise({ module_or_path: message });
    await ready;
    return typeof message === "string" ? { answer: play(message) } : { releases: releases() };
  } catch (error) {
    return { failure: error instanceof Error ? error.message : String(error) };
  }
}

addEventListener("message", async (event) => postMessage(await reply(event.data)));
