/** A scenario in a link's fragment, which a browser sends to no server. */

import * as v from "valibot";
import { Scenario } from "./scenario.ts";

const PREFIX = "#v1=";

/** A short link can unpack to gigabytes. */
const MOST_BYTES = 16 << 20;

export async function toFragment(scenario: Scenario): Promise<string> {
  const packed = new Blob([JSON.stringify(scenario)]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Fails if the fragment is no scenario, or has been cut short or changed. */
export async function fromFragment(fragment: string): Promise<Scenario> {
  if (!fragment.startsWith(PREFIX)) throw new Error("the fragment is of no known form");
  const binary = atob(fragment.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/"));
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, next) {
      size += chunk.length;
      if (size > MOST_BYTES) throw new Error("the scenario is too large");
      next.enqueue(chunk);
    },
  });
  const packed = new Blob([Uint8Array.from(binary, (letter) => letter.charCodeAt(0))]).stream();
  const unpacked = packed.pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit);
  return v.parse(Scenario, await new Response(unpacked).json());
}
