/** Small parts that several panes use. */

import type { ComponentChildren, JSX } from "preact";
import { useId, useState } from "preact/hooks";

/** Text in which `backticks` mark code. */
export function Prose({ text }: { text: string }): JSX.Element {
  return <>{text.split(/`([^`]+)`/).map((part, at) => (at % 2 === 1 ? <code key={at}>{part}</code> : part))}</>;
}

interface ChoiceProps<T> {
  name: string;
  look: "segments" | "timeline" | "steps";
  options: { value: T; label: ComponentChildren; state?: string }[];
  value: T;
  onChoose(value: T): void;
}

/** Radio buttons, which the arrow keys move through. */
export function Choice<T extends string | number>(props: ChoiceProps<T>): JSX.Element {
  const id = useId();
  return (
    <fieldset class={`choice ${props.look}`} aria-label={props.name}>
      {props.options.map(({ value, label, state }) => (
        <label key={value} data-state={state}>
          <input type="radio" name={id} checked={value === props.value} onChange={() => props.onChoose(value)} />
          {label}
        </label>
      ))}
    </fieldset>
  );
}

/** Text of any width, which the keyboard can scroll. */
export function Scrolling({ name, children }: { name: string; children: ComponentChildren }): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must take the focus
    <section class="scrolling" aria-label={name} tabIndex={0}>
      {children}
    </section>
  );
}

export function CopyButton({ text, label }: { text: string; label: string }): JSX.Element {
  const [outcome, setOutcome] = useState({ of: "", words: "" });
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome({ of: text, words: "Copied." });
    } catch {
      setOutcome({ of: text, words: "This browser does not let the page copy. Select the text instead." });
    }
  };
  return (
    <span class="copy">
      <button type="button" onClick={copy}>
        {label}
      </button>
      <span role="status">{outcome.of === text && outcome.words}</span>
    </span>
  );
}

/** `1 change`, `2 changes`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
