/** What became of a write: its verdict, its errors and warnings, and its changes. */

import type { JSX } from "preact";
import type { Problem, Row, Trial } from "../answer.ts";
import { counted, Prose } from "./controls.tsx";
import { goTo } from "./Editor.tsx";

/** A list shows no more entries than this, so that a huge object does not stall the page. */
const MOST_ENTRIES = 200;

const SIGNS: Record<Row["op"], [sign: string, word: string]> = {
  add: ["+", "added"],
  remove: ["−", "removed"],
  replace: ["~", "changed"],
  reorder: ["~", "reordered"],
  keep: ["=", "stays"],
  drift: ["=", "stays"],
};

export function isChange(row: Row): boolean {
  return row.op !== "keep" && row.op !== "drift";
}

export function Verdict({ trial }: { trial: Trial }): JSX.Element {
  const lost = trial.changes.filter((row) => row.isLost).length;
  const done = [...new Set(trial.actions)].join(", ").replace(/^./, (first) => first.toUpperCase());
  const [state, sign, words] = trial.isRefused
    ? ["refused", "✕", done ? "Refused in part" : "Refused"]
    : lost > 0
      ? ["lost", "!", `${done}; ${counted(lost, "field")} ${lost === 1 ? "is" : "are"} lost`]
      : ["passed", "✓", `${done}; nothing is lost`];
  return (
    <p class="verdict" data-state={state} role="status">
      <span aria-hidden="true">{sign}</span>
      {words}
    </p>
  );
}

export function Problems({ problems }: { problems: Problem[] }): JSX.Element {
  return (
    <>
      {problems.slice(0, MOST_ENTRIES).map((problem, at) => (
        <div key={at} class={`problem ${problem.isError ? "error" : "warning"}`}>
          <p>
            <strong>{problem.isError ? "Error: " : "Warning: "}</strong>
            <Prose text={problem.message} />
          </p>
          {problem.places.slice(0, MOST_ENTRIES).map((place, at) => (
            <p key={at}>
              <button type="button" class="link" onClick={() => goTo(place)}>
                {place.file}:{place.line}
              </button>{" "}
              <Prose text={place.label} />
            </p>
          ))}
          {problem.advice.map((advice, at) => (
            <p key={at} class="advice">
              <Prose text={advice} />
            </p>
          ))}
          {problem.command && (
            <p class="advice">
              <code>{problem.command}</code>
            </p>
          )}
        </div>
      ))}
    </>
  );
}

/** Lost fields come first. A brief list has no causes, and only short values. */
export function Changes({ rows, isBrief = false }: { rows: Row[]; isBrief?: boolean }): JSX.Element {
  const sorted = [...rows.filter((row) => row.isLost), ...rows.filter((row) => !row.isLost)];
  return (
    <ul class={isBrief ? "changes brief" : "changes"}>
      {sorted.slice(0, MOST_ENTRIES).map((row, at) => {
        const [sign, word] = SIGNS[row.op];
        const height = Math.max(...[row.before, row.after].map((value) => value?.split("\n").length ?? 0));
        return (
          <li key={at} data-op={row.op} class={row.isLost ? "lost" : undefined}>
            <span class="sign" role="img" aria-label={word}>
              {sign}
            </span>
            <div>
              <code class="path" title={row.fullPath}>
                {row.path}
              </code>{" "}
              {row.isLost && <strong class="tag">lost</strong>}{" "}
              {!(isBrief && height > 2) && (
                <span class={height > 1 ? "values long" : "values"}>
                  {row.before !== null && <del>{row.before}</del>}
                  {row.before !== null && row.after !== null && " → "}
                  {row.after !== null && (isChange(row) ? <ins>{row.after}</ins> : <span>{row.after}</span>)}
                </span>
              )}
              {!isBrief && <p class="cause">{row.cause}</p>}
            </div>
          </li>
        );
      })}
      {rows.length > MOST_ENTRIES && <li>and {rows.length - MOST_ENTRIES} more</li>}
    </ul>
  );
}
