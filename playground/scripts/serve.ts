/** Serves the built page on this machine, on the port that the argument names or on 8000. */

import { host } from "./host.ts";

console.log(`The playground is at ${(await host(Number(process.argv[2] ?? 8000))).url}`);
