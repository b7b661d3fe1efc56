/** The writes that follow each other, and the way of the one that is shown. */

import type { JSX } from "preact";
import type { Answer } from "../answer.ts";
import {
  inWay,
  MOST_REPLICAS,
  type PatchType,
  type Scenario,
  shownIndex,
  shownWrite,
  type Way,
  type Write,
  withNewWrite,
} from "../scenario.ts";
import { Choice } from "./controls.tsx";
import { ManagerInput } from "./LivePane.tsx";
import { Inputs } from "./ways.tsx";

interface Props {
  scenario: Scenario;
  answer: Answer | undefined;
  onEdit(change: Partial<Scenario>): void;
  onView(change: Partial<Scenario>): void;
}

const WAYS: { value: Way; label: string }[] = [
  { value: "patch", label: "Patch" },
  { value: "apply", label: "Client-side apply" },
  { value: "server-side", label: "Server-side apply" },
  { value: "replace", label: "Replace" },
  { value: "scale", label: "Scale" },
];

function summary({ way, patchType, manager, replicas }: Write): string {
  if (way === "patch") return `${patchType === "json" ? "JSON" : patchType} patch`;
  if (way === "server-side") return `apply as ${manager || "kubectl"}`;
  return way === "scale" ? `scale to ${replicas}${manager && ` as ${manager}`}` : way;
}

export function ChangePane({ scenario, answer, onEdit, onView }: Props): JSX.Element {
  const { writes } = scenario;
  const [shown, write] = [shownIndex(scenario), shownWrite(scenario)];
  const edit = (next: Write) => onEdit({ writes: writes.with(shown, next) });
  const chooseWay = (way: Way) => edit(inWay(write, way, scenario));
  const keep = (patchType: PatchType) => onView({ writes: writes.with(shown, { ...write, patchType }) });
  const timeline = writes.map((one, at) => ({
    value: at,
    label: `${at + 1}. ${summary(one)}${answer?.refused[at] ? " (refused)" : ""}`,
    state: at > shown ? "unreached" : undefined,
  }));
  return (
    <section class="card change" aria-labelledby="change-title">
      <header>
        <h2 id="change-title">The change</h2>
        <Choice
          name="Writes"
          look="timeline"
          options={timeline}
          value={shown}
          onChoose={(at) => onView({ shown: at })}
        />
        <div class="actions">
          <button type="button" disabled={shown === 0} onClick={() => onView({ shown: shown - 1 })}>
            Step back
          </button>
          <button type="button" onClick={() => onEdit(withNewWrite(scenario))}>
            Add a write
          </button>
          <button
            type="button"
            disabled={writes.length === 1}
            onClick={() => onEdit({ writes: writes.toSpliced(shown, 1), shown: Math.max(shown - 1, 0) })}
          >
            Remove this write
          </button>
        </div>
      </header>
      <div class="options">
        <Choice name="Way" look="segments" options={WAYS} value={write.way} onChoose={chooseWay} />
        <WayOptions write={write} onEdit={edit} />
        {answer && answer.targets.length > 1 && (
          <label>
            Object
            <select value={answer.target} onChange={(event) => edit({ ...write, target: event.currentTarget.value })}>
              {[...new Set(answer.targets)].map((target) => (
                <option key={target}>{target}</option>
              ))}
            </select>
          </label>
        )}
      </div>
      <Inputs key={`${shown} ${write.way}`} write={write} answer={answer} onEdit={edit} onKeep={keep} />
    </section>
  );
}

function WayOptions({ write, onEdit }: { write: Write; onEdit(write: Write): void }): JSX.Element | null {
  if (write.way === "scale") {
    const setCount = ({ valueAsNumber, validity }: HTMLInputElement) =>
      validity.valid && onEdit({ ...write, replicas: valueAsNumber });
    return (
      <>
        <label>
          Replicas
          <input
            type="number"
            required
            min={0}
            max={MOST_REPLICAS}
            value={write.replicas}
            onInput={(event) => setCount(event.currentTarget)}
          />
        </label>
        <ManagerInput label="Field manager" write={write} onEdit={onEdit} />
      </>
    );
  }
  if (write.way !== "server-side") return null;
  return (
    <>
      <ManagerInput label="Field manager" write={write} onEdit={onEdit} />
      <label>
        <input type="checkbox" checked={write.force} onChange={() => onEdit({ ...write, force: !write.force })} />
        Force conflicts
      </label>
    </>
  );
}
