/** What lies before the user: a lesson, a link's scenario, or their own edits of one. */

import * as v from "valibot";
import { fromFragment } from "./link.ts";
import { type Lesson, Scenario } from "./scenario.ts";

export interface Desk {
  scenario: Scenario;
  /** The lesson that it began as. */
  lesson?: Lesson;
  /** Whether the user has changed it. */
  isEdited?: boolean;
  /** What the user has to be told about the link that they have opened. */
  notice?: string;
}

export function ofLesson(lesson: Lesson, release = ""): Desk {
  return { scenario: { ...v.parse(Scenario, lesson), release }, lesson };
}

/** What a link's fragment asks for. If that cannot be used, it is `fallback` or the first lesson, with a notice. */
export async function ofFragment(fragment: string, releases: string[], fallback?: Desk): Promise<Desk> {
  const lesson = BUILD.lessons.find(({ id }) => fragment === `#lesson=${id}` || fragment === "");
  if (lesson) return ofLesson(lesson);
  try {
    const scenario = await fromFragment(fragment);
    if (scenario.release === "" || releases.includes(scenario.release)) return { scenario };
    const notice = "This link is for a Kubernetes release that this page does not know, so the newest is used.";
    return { scenario: { ...scenario, release: "" }, notice };
  } catch {
    const notice = "This link is damaged or has been cut short, so it could not be opened. Ask for the whole of it.";
    return { ...(fallback ?? (await ofFragment("", releases))), notice };
  }
}
