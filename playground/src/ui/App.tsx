/** The whole page, and the state that its parts share. */

import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { type Desk, ofFragment, ofLesson } from "../desk.ts";
import type { Engine, Result } from "../engine.ts";
import { type Lesson, question, type Scenario } from "../scenario.ts";
import { ChangePane } from "./ChangePane.tsx";
import { CommandPane } from "./CommandPane.tsx";
import { Lessons } from "./Lessons.tsx";
import { OwnerSlots, useOwnerSlots } from "./Listing.tsx";
import { LivePane } from "./LivePane.tsx";
import { Share } from "./Share.tsx";
import { Stages } from "./Stages.tsx";

function setFragment(fragment: string): void {
  if (location.hash !== fragment) history.replaceState(null, "", location.pathname + location.search + fragment);
}

export function App({ engine, first }: { engine: Engine; first: Desk }): JSX.Element {
  const [desk, setDesk] = useState(first);
  // The user's own work, which a lesson or a link has taken the place of.
  const [putAside, setPutAside] = useState<Desk>();
  const [result, setResult] = useState<Result>();
  const { scenario } = desk;
  const asked = question(scenario);
  const answer = result?.answer;
  const slots = useOwnerSlots(answer);

  useLayoutEffect(() => void engine.ask(asked, setResult), [engine, asked]);

  const replace = (next: Desk) => {
    if (desk.isEdited && next.scenario !== scenario) setPutAside(desk);
    setDesk(next);
  };
  useEffect(() => {
    const follow = async () => replace(await ofFragment(location.hash, engine.releases, desk));
    const warn = (event: Event) => (desk.isEdited || putAside) && event.preventDefault();
    const listening = new AbortController();
    addEventListener("hashchange", follow, { signal: listening.signal });
    addEventListener("beforeunload", warn, { signal: listening.signal });
    return () => listening.abort();
  });

  const view = (change: Partial<Scenario>) => setDesk((now) => ({ ...now, scenario: { ...now.scenario, ...change } }));
  const edit = (change: Partial<Scenario>) => {
    setFragment("");
    setDesk((now) => ({ lesson: now.lesson, isEdited: true, scenario: { ...now.scenario, ...change } }));
  };
  const openLesson = (lesson: Lesson) => {
    setFragment(`#lesson=${lesson.id}`);
    replace(ofLesson(lesson, scenario.release));
  };
  const goBack = (own: Desk) => {
    setFragment("");
    setPutAside(undefined);
    replace(own);
  };
  const release = scenario.release || (engine.releases.at(-1) ?? "");

  return (
    <OwnerSlots.Provider value={slots}>
      <header class="top">
        <h1>
          kmend <span>playground</span>
        </h1>
        <p>What a write does to a Kubernetes object, and why. Nothing that you type leaves this page.</p>
        <label>
          Kubernetes
          <select value={release} onChange={(event) => view({ release: event.currentTarget.value })}>
            {engine.releases.map((one) => (
              <option key={one}>{one}</option>
            ))}
          </select>
        </label>
        <Share scenario={{ ...scenario, release }} />
      </header>
      <main aria-busy={result?.question !== asked}>
        <Lessons desk={desk} onOpen={openLesson} onGoBack={putAside && (() => goBack(putAside))} />
        <div class="alerts" role="alert">
          {desk.notice && <p class="problem warning">{desk.notice}</p>}
          {result?.failure && (
            <p class="problem error">
              The engine stopped on this input: {result.failure}. Your text is kept, and your next edit starts it again.
            </p>
          )}
        </div>
        <div class="bench" key={desk.lesson?.id}>
          <LivePane live={scenario.live} answer={answer} onEdit={(live) => edit({ live })} />
          <ChangePane scenario={scenario} answer={answer} onEdit={edit} onView={view} />
        </div>
        <Stages answer={answer} shown={scenario.stage} onShow={(stage) => view({ stage })} />
        {answer?.script && <CommandPane answer={answer} />}
      </main>
    </OwnerSlots.Provider>
  );
}
