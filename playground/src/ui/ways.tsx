/** The inputs of each way to write, with the outcome beside them. */

import type { JSX } from "preact";
import type { Answer, Trial } from "../answer.ts";
import { PATCH_TYPES, type PatchType, type Write } from "../scenario.ts";
import { Editor } from "./Editor.tsx";
import { Listing } from "./Listing.tsx";
import { Changes, Problems, Verdict } from "./Outcome.tsx";

interface Props {
  write: Write;
  answer: Answer | undefined;
  onEdit(write: Write): void;
  onKeep(type: PatchType): void;
}

const PATCHES: Record<PatchType, { name: string; hint: string }> = {
  strategic: { name: "Strategic merge patch", hint: "spec:\n  replicas: 3" },
  merge: { name: "Merge patch", hint: "spec:\n  replicas: 3" },
  json: { name: "JSON Patch", hint: "- op: replace\n  path: /spec/replicas\n  value: 3" },
};

export function Inputs(props: Props): JSX.Element {
  const { write, answer, onEdit } = props;
  if (write.way === "patch") return <Patches {...props} />;
  const trial = answer?.trials.length === 1 ? answer.trials[0] : undefined;
  return (
    <>
      <div class="columns">
        {write.way === "apply" && <LastApplied {...props} />}
        {write.way !== "scale" && (
          <div class="column">
            <div class="heading">
              <h3>Your file</h3>
            </div>
            <Editor
              name="Your file"
              file="manifest.yaml"
              text={write.manifest}
              hint="Write a manifest here."
              problems={trial?.problems}
              onEdit={(manifest) => onEdit({ ...write, manifest })}
            />
          </div>
        )}
        <div class="column">
          <div class="heading">
            <h3>The object before this write</h3>
          </div>
          {answer?.before.length ? (
            <Listing name="The object before this write" lines={answer.before} />
          ) : (
            <p class="nothing">There is no such object in the cluster.</p>
          )}
        </div>
      </div>
      <Outcome trial={trial} />
      {write.way !== "scale" && answer && answer.targets.length > 1 && (
        <p class="footnote">
          The file has {answer.targets.length} objects. The changes and losses that are shown are those of{" "}
          <code>{answer.target}</code>; choose another under Object.
        </p>
      )}
    </>
  );
}

function Outcome({ trial }: { trial: Trial | undefined }): JSX.Element {
  return (
    <div class="outcome">
      {trial && (
        <>
          <Verdict trial={trial} />
          <Changes rows={trial.changes} isBrief />
          <Problems problems={trial.problems} />
        </>
      )}
    </div>
  );
}

function LastApplied({ write, answer, onEdit }: Props): JSX.Element {
  return (
    <div class="column">
      <div class="heading">
        <h3>Last applied</h3>
        {write.lastApplied !== null && (
          <button type="button" class="link" onClick={() => onEdit({ ...write, lastApplied: null })}>
            Use the object's own
          </button>
        )}
      </div>
      <Editor
        name="Last applied"
        file="last-applied.yaml"
        text={write.lastApplied ?? answer?.lastApplied ?? ""}
        hint={"There is no last-applied\nannotation, so this apply\nremoves nothing."}
        problems={answer?.trials[0]?.problems}
        onEdit={(lastApplied) => onEdit({ ...write, lastApplied })}
      />
    </div>
  );
}

function Patches({ write, answer, onEdit, onKeep }: Props): JSX.Element {
  const trials = answer?.trials.length === PATCH_TYPES.length ? answer.trials : [];
  const isCopy = write.merge === null;
  return (
    <>
      <fieldset class="columns patches" aria-label="The patch that is kept">
        {PATCH_TYPES.map((type, at) => (
          <div key={type} class="column" data-patch={type}>
            <div class="heading">
              <label>
                <input
                  type="radio"
                  name="patch-type"
                  checked={type === write.patchType}
                  onChange={() => onKeep(type)}
                />
                {PATCHES[type].name}
              </label>
              {type === "merge" && (
                <label class="aside" title="Use the text of the strategic merge patch">
                  <input
                    type="checkbox"
                    checked={isCopy}
                    onChange={() => onEdit({ ...write, merge: isCopy ? write.strategic : null })}
                  />
                  Same text
                </label>
              )}
            </div>
            <Editor
              {...PATCHES[type]}
              file={`${type}.yaml`}
              wraps={type === "json"}
              text={write[type] ?? write.strategic}
              problems={trials[at]?.problems}
              onEdit={(text) => onEdit({ ...write, [type === "merge" && isCopy ? "strategic" : type]: text })}
            />
            <Outcome trial={trials[at]} />
          </div>
        ))}
      </fieldset>
      <p class="footnote">Each patch meets the same object. The one that you select is kept, and is traced below.</p>
    </>
  );
}
