/** A static file host for the built page, on loopback. */

import { existsSync } from "node:fs";
import { context } from "esbuild";
import { BUILT } from "./project.ts";

export interface Host {
  url: string;
  close(): Promise<void>;
}

/** Port 0 is any that is free. */
export async function host(port: number): Promise<Host> {
  if (!existsSync(BUILT)) throw new Error("there is no page to serve: run `cargo xtask playground` first");
  const server = await context({});
  const served = await server.serve({ host: "127.0.0.1", port, servedir: BUILT });
  return { url: `http://127.0.0.1:${served.port}/`, close: () => server.dispose() };
}
