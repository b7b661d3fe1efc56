/** The same write, for a terminal. */

import type { JSX } from "preact";
import type { Answer } from "../answer.ts";
import { CopyButton, Scrolling } from "./controls.tsx";

export function CommandPane({ answer }: { answer: Answer }): JSX.Element {
  return (
    <section class="card command" aria-labelledby="command-title">
      <header>
        <h2 id="command-title">The same in your terminal</h2>
        <CopyButton text={answer.script} label="Copy the whole script" />
      </header>
      <pre class="prompt">{answer.trials[answer.kept]?.command}</pre>
      <details>
        <summary>The whole script, which writes the files and plays every write on a new store</summary>
        <Scrolling name="The whole script">
          <pre>{answer.script}</pre>
        </Scrolling>
      </details>
      <details>
        <summary>
          What it prints last: the object with its managedFields, but for its own UID, versions and times
        </summary>
        <Scrolling name="The object with its managedFields">
          <pre>{answer.stored || "The object does not exist."}</pre>
        </Scrolling>
      </details>
    </section>
  );
}
