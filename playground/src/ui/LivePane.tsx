/** The live object's editor. */

import type { JSX } from "preact";
import type { Answer } from "../answer.ts";
import type { Way, Write } from "../scenario.ts";
import { Editor } from "./Editor.tsx";
import { Problems } from "./Outcome.tsx";

interface Props {
  live: Write;
  answer: Answer | undefined;
  onEdit(live: Write): void;
}

export function LivePane({ live, answer, onEdit }: Props): JSX.Element {
  return (
    <section class="card live" aria-labelledby="live-title">
      <header>
        <h2 id="live-title">The live object</h2>
      </header>
      <div class="options">
        {answer?.isSaved ? (
          <p>This was saved from a cluster, so it keeps its owners.</p>
        ) : (
          <>
            <label>
              Made by
              <select value={live.way} onChange={(event) => onEdit({ ...live, way: event.currentTarget.value as Way })}>
                <option value="apply">client-side apply</option>
                <option value="server-side">server-side apply</option>
                <option value="create">create</option>
              </select>
            </label>
            {live.way === "server-side" && <ManagerInput label="Manager" write={live} onEdit={onEdit} />}
          </>
        )}
      </div>
      <Editor
        name="Live object"
        file="live.yaml"
        text={live.manifest}
        hint={"Paste manifests, or the output of\nkubectl get -o yaml \\\n  --show-managed-fields"}
        problems={answer?.liveProblems}
        onEdit={(manifest) => onEdit({ ...live, manifest })}
      />
      <Problems problems={answer?.liveProblems ?? []} />
    </section>
  );
}

export function ManagerInput(props: { label: string; write: Write; onEdit(write: Write): void }): JSX.Element {
  return (
    <label>
      {props.label}
      <input
        type="text"
        placeholder="kubectl"
        size={10}
        spellcheck={false}
        autocapitalize="off"
        value={props.write.manager}
        onInput={(event) => props.onEdit({ ...props.write, manager: event.currentTarget.value })}
      />
    </label>
  );
}
