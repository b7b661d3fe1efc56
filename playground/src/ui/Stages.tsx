/** The write, stage by stage. */

import type { JSX } from "preact";
import type { Answer, Stage } from "../answer.ts";
import type { StageName } from "../scenario.ts";
import { Choice, counted, Scrolling } from "./controls.tsx";
import { Listing } from "./Listing.tsx";
import { Changes, isChange, Problems } from "./Outcome.tsx";

const WORDS: Record<StageName, { title: string; about: string; listing: string }> = {
  sent: {
    title: "Sent",
    about: "kubectl reads your text and sends this request. A body that travels as JSON may be shown here as YAML.",
    listing: "The object that the request meets",
  },
  merged: {
    title: "Merged",
    about: "The API server merges the request into the live object. Nothing has been defaulted or checked yet.",
    listing: "The object after the merge, with the owners that it had before",
  },
  defaulted: {
    title: "Defaulted",
    about: "The server reads the result into its own types, drops what they lack, and fills in their defaults.",
    listing: "The object after the defaults, with the owners that it had before",
  },
  admitted: {
    title: "Admitted",
    about: "Admission plug-ins and the kind's own rules may change the object. Validation and policies may refuse it.",
    listing: "The object after admission, with the owners that it had before",
  },
  stored: {
    title: "Stored",
    about: "This is all that the write has changed, with the cause of each change.",
    listing: "The stored object, compared with what it was before the write",
  },
};

interface Props {
  answer: Answer | undefined;
  shown: StageName;
  onShow(stage: StageName): void;
}

function summary({ name, progress, changes }: Stage, answer: Answer): string {
  if (progress !== "passed") return progress === "refused" ? "✕ refused" : "not reached";
  if (name === "sent") return answer.requests.map(({ method }) => method).join(", ") || "nothing";
  const [made, lost] = [changes.filter(isChange).length, changes.filter((row) => row.isLost).length];
  return (made === 0 ? "no change" : counted(made, "change")) + (lost > 0 ? `, ${lost} lost` : "");
}

export function Stages({ answer, shown, onShow }: Props): JSX.Element {
  const stage = answer?.stages.find(({ name }) => name === shown);
  return (
    <section class="card stages" aria-labelledby="stages-title">
      <header>
        <h2 id="stages-title">The write, stage by stage</h2>
        <code>{answer?.target}</code>
      </header>
      {answer && stage ? (
        <>
          <Choice
            name="Stage"
            look="steps"
            value={shown}
            onChoose={onShow}
            options={answer.stages.map((one) => ({
              value: one.name,
              state: one.progress === "passed" && one.changes.some((row) => row.isLost) ? "lost" : one.progress,
              label: (
                <>
                  <strong>{WORDS[one.name].title}</strong> <small>{summary(one, answer)}</small>
                </>
              ),
            }))}
          />
          <div class="stage">
            <div class="account">
              <Account answer={answer} stage={stage} />
            </div>
            {stage.lines.length > 0 && (
              <div class="column">
                <div class="heading">
                  <h3>
                    {stage.progress === "passed" ? WORDS[shown].listing : "The object, as far as the write has come"}
                  </h3>
                </div>
                <Listing key={shown} name="The object at this stage" lines={stage.lines} />
              </div>
            )}
          </div>
        </>
      ) : (
        <p class="nothing">There is no write to trace until the errors above are mended.</p>
      )}
    </section>
  );
}

function Account({ answer, stage }: { answer: Answer; stage: Stage }): JSX.Element {
  const { name, progress, changes } = stage;
  const errors = answer.trials[answer.kept]?.problems.filter((problem) => problem.isError) ?? [];
  const refusing = answer.stages.find((one) => one.progress === "refused");
  if (progress === "unreached") {
    return refusing ? (
      <>
        <p>The write was refused at the stage “{WORDS[refusing.name].title}”, so the live object stays as it was.</p>
        <Problems problems={errors} />
      </>
    ) : (
      <p>kubectl found nothing to send, so the server had nothing to do.</p>
    );
  }
  const isIdle = name === "sent" && answer.requests.length === 0;
  return (
    <>
      <p>{isIdle ? "kubectl sends no request." : WORDS[name].about}</p>
      {name === "sent" && <Requests answer={answer} />}
      {progress === "refused" && <Problems problems={errors} />}
      <Changes rows={changes} />
      {name !== "sent" && progress === "passed" && changes.length === 0 && <p class="cause">No field changes here.</p>}
      {name === "stored" &&
        answer.notes.map((note) => (
          <p key={note} class="note">
            {note}
          </p>
        ))}
    </>
  );
}

function Requests({ answer: { requests } }: { answer: Answer }): JSX.Element {
  return (
    <>
      {requests.length > 1 && (
        <p class="note">This command takes {requests.length} requests. The next three stages are those of the first.</p>
      )}
      {requests.map(({ method, url, contentType, body }, at) => (
        <Scrolling key={at} name={`Request ${at + 1}`}>
          <pre>
            <strong>{method}</strong> {url}
            {`\nContent-Type: ${contentType}\n\n${body}`}
          </pre>
        </Scrolling>
      ))}
    </>
  );
}
