/** Loads the engine behind a progress bar, and then shows the playground. */

import { render } from "preact";
import { ofFragment } from "./desk.ts";
import { Engine } from "./engine.ts";
import { App } from "./ui/App.tsx";

async function start(root: Element): Promise<void> {
  if (location.protocol === "file:") {
    throw new Error("a browser does not let a file load others. Serve this folder, as by `python3 -m http.server`");
  }
  const engine = await Engine.load((share) => root.querySelector("progress")?.setAttribute("value", String(share)));
  const desk = await ofFragment(location.hash, engine.releases);
  root.replaceChildren();
  render(<App engine={engine} first={desk} />, root);
}

const root = document.querySelector("#app") ?? document.body;
start(root).catch((error: unknown) => {
  const cause = error instanceof Error ? error.message : String(error);
  root.querySelector("progress")?.remove();
  root.querySelector("p")?.replaceChildren(`The engine could not be loaded: ${cause}.`);
});
