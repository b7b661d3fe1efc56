/** An object's YAML, with each field's owners. An owner has a colour and a letter. */

import { createContext, type JSX } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Answer, Line } from "../answer.ts";
import { Scrolling } from "./controls.tsx";

const COLOURS = 6;
const MOST_LINES = 3000;
const SIGNS = { same: "", added: "+", removed: "−", lost: "−" };

/** The number of each owner, which gives its colour and its letter. */
export const OwnerSlots = createContext(new Map<string, number>());

/** Those who own the most lines come first. */
function ownersOf(lines: Line[]): string[] {
  const counts = new Map<string, number>();
  for (const name of lines.flatMap((line) => line.owners)) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]).map(([name]) => name);
}

/** An owner keeps its number from one answer to the next, and a new one gets the lowest that is free. */
export function useOwnerSlots(answer: Answer | undefined): Map<string, number> {
  const slots = useRef(new Map<string, number>());
  return useMemo(() => {
    const names = ownersOf([...(answer?.before ?? []), ...(answer?.stages.at(-1)?.lines ?? [])]);
    const next = new Map([...slots.current].filter(([name]) => names.includes(name)));
    for (const name of names.filter((one) => !next.has(one))) {
      const taken = new Set(next.values());
      next.set(name, [...names.keys()].find((slot) => !taken.has(slot)) ?? 0);
    }
    slots.current = next;
    return next;
  }, [answer]);
}

function badge(name: string, slot = 0): JSX.Element {
  return (
    <span key={name} class="owner" data-colour={slot % COLOURS} role="img" aria-label={`owned by ${name}`} title={name}>
      {slot < 26 ? String.fromCharCode(65 + slot) : slot + 1}
    </span>
  );
}

/** The words of a line, with its key apart. */
function words(text: string): JSX.Element | string {
  const [, indent, key, rest] = /^([ -]*)([\w./-]+)(:(?: .*)?)$/.exec(text) ?? [];
  if (key === undefined) return text;
  return (
    <>
      {indent}
      <span class="key">{key}</span>
      {rest}
    </>
  );
}

function row(line: Line, key: number, previous: Line | undefined, slots: Map<string, number>): JSX.Element {
  const slot = slots.get(line.owners[0] ?? "");
  // The last-applied annotation repeats the whole object, so it gets one line.
  const isCut = line.text.trimStart().startsWith('{"apiVersion":');
  return (
    <div key={key} class="line" data-mark={line.mark} data-colour={slot === undefined ? slot : slot % COLOURS}>
      <span class="owners">{line.owners.map((owner) => badge(owner, slots.get(owner)))}</span>
      <span class="sign">{SIGNS[line.mark]}</span>
      <span class={isCut ? "text cut" : "text"} style={{ "--indent": Math.max(line.text.search(/\S/), 0) }}>
        {words(line.text)}
      </span>
      {line.mark === "lost" && previous?.mark !== "lost" && <strong class="tag">lost</strong>}
      {line.isDefault && line.mark !== "lost" && <span class="remark">default</span>}
    </div>
  );
}

/** The line to scroll to. The server's records under `metadata` change with every write, so `spec` comes first. */
function firstOfInterest(lines: Line[]): number {
  const spec = Math.max(
    lines.findIndex((line) => line.text === "spec:"),
    0,
  );
  const change = lines.findIndex((line, at) => at >= spec && line.mark !== "same");
  const lost = lines.findIndex((line) => line.mark === "lost");
  if (lost > change + 12) return lost - 12;
  if (change >= 0) return Math.max(change - 3, spec);
  return lines.some((line) => line.mark === "lost" || (line.mark !== "same" && line.owners.length > 0)) ? 0 : spec;
}

export function Listing({ name, lines }: { name: string; lines: Line[] }): JSX.Element {
  const slots = useContext(OwnerSlots);
  const parent = useRef<HTMLDivElement>(null);
  const top = firstOfInterest(lines);
  useLayoutEffect(() => {
    const line = parent.current?.querySelectorAll<HTMLElement>(".line")[top];
    line?.offsetParent?.scrollTo({ top: line.offsetTop - 4 });
  }, [top]);

  const rows = useMemo(
    () => lines.slice(0, MOST_LINES).map((line, at) => row(line, at, lines[at - 1], slots)),
    [lines, slots],
  );
  const owners = ownersOf(lines).sort((a, b) => (slots.get(a) ?? 0) - (slots.get(b) ?? 0));
  const width = Math.max(1, ...lines.slice(0, MOST_LINES).map((line) => line.owners.length));
  return (
    <div class="listing" ref={parent} style={{ "--owners": width }}>
      <Scrolling name={name}>
        <div class="lines">
          {rows}
          {lines.length > MOST_LINES && <p>and {lines.length - MOST_LINES} more lines</p>}
        </div>
      </Scrolling>
      {owners.length > 0 && (
        <ul class="legend" aria-label="Field managers">
          {owners.map((owner) => (
            <li key={owner}>
              {badge(owner, slots.get(owner))} {owner}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
