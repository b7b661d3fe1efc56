/** The lessons' buttons, and the open lesson's text. */

import type { JSX } from "preact";
import type { Desk } from "../desk.ts";
import type { Lesson } from "../scenario.ts";
import { Prose } from "./controls.tsx";

interface Props {
  desk: Desk;
  onOpen(lesson: Lesson): void;
  /** Brings back the user's own work, if some has been put aside. */
  onGoBack?(): void;
}

export function Lessons({ desk, onOpen, onGoBack }: Props): JSX.Element {
  return (
    <nav class="lessons" aria-label="Lessons">
      <ul>
        {BUILD.lessons.map((lesson) => (
          <li key={lesson.id}>
            <button type="button" aria-current={lesson === desk.lesson} onClick={() => onOpen(lesson)}>
              <Prose text={lesson.title} />
            </button>
          </li>
        ))}
      </ul>
      <p aria-live="polite">
        <Prose text={desk.lesson?.text ?? "This scenario comes from a link. Edit it freely, or pick a lesson."} />{" "}
        {onGoBack && (
          <button type="button" class="link" onClick={onGoBack}>
            Go back to your own edits
          </button>
        )}
      </p>
    </nav>
  );
}
