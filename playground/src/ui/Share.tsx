/** The button that makes a link. No link is made of a Secret until the user has been warned. */

import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { toFragment } from "../link.ts";
import { mayHoldSecret, type Scenario } from "../scenario.ts";
import { CopyButton } from "./controls.tsx";

export function Share({ scenario }: { scenario: Scenario }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const [link, setLink] = useState<string>();
  const makeLink = async () => setLink(new URL(await toFragment(scenario), location.href).href);
  // The button that had the focus is gone once the link is there.
  useEffect(() => void (link && dialog.current?.querySelector("input")?.focus()), [link]);
  const open = async () => {
    if (!mayHoldSecret(scenario)) await makeLink();
    dialog.current?.showModal();
  };
  return (
    <>
      <button type="button" class="primary" onClick={open}>
        Share
      </button>
      <dialog ref={dialog} aria-labelledby="share-title" onClose={() => setLink(undefined)}>
        <h2 id="share-title">{link ? "Share this scenario" : "This seems to hold a Secret"}</h2>
        {link ? (
          <>
            <p>The link holds all of your text after its #, which a browser sends to no server.</p>
            <input
              type="text"
              readOnly
              aria-label="Link"
              value={link}
              onFocus={(event) => event.currentTarget.select()}
            />
          </>
        ) : (
          <p class="problem warning">
            A link holds all of your text, and is not encrypted. Whoever gets it can read the Secret's values, and so
            can any chat, ticket or browser history that it passes through.
          </p>
        )}
        <div class="actions">
          <button type="button" onClick={() => dialog.current?.close()}>
            {link ? "Close" : "Cancel"}
          </button>
          {link ? (
            <CopyButton text={link} label="Copy the link" />
          ) : (
            <button type="button" onClick={makeLink}>
              Make the link anyway
            </button>
          )}
        </div>
      </dialog>
    </>
  );
}
