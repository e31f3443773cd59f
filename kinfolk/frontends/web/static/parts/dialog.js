// Modal dialogs. The browser keeps focus inside one, and closes it on Escape.

import { h, render } from "../dom.js";
import { reload } from "../state.js";
import { button, explain, iconButton } from "./blocks.js";
import { toast } from "./toast.js";

/** Show `content({close, update})` under a title. Closing gives focus back to the opener. */
export function openDialog(title, content, onclose) {
  document.querySelector("dialog[open]")?.close();
  const dialog = document.body.appendChild(document.createElement("dialog"));
  const close = () => dialog.close();
  const update = () =>
    render(dialog, h("h2", { id: "dialog-title" }, title), content({ close, update }), [
      iconButton("cross", "Close", close),
    ]);
  dialog.setAttribute("aria-labelledby", "dialog-title");
  dialog.onclose = () => {
    dialog.remove();
    onclose?.();
  };
  update();
  dialog.showModal();
}

/**
 * Ask before acting. `run(form data, signal)` does the work, and returns what to tell the user.
 * If it fails, the dialog stays open with the cause, unless `isOutdated(failure)`.
 * Closing the dialog aborts the signal, which only `cancellable` work heeds.
 * `fields(revise)` calls `revise` when the input has changed, and a refusal no longer applies.
 */
export function ask({
  title,
  text,
  fields,
  verb,
  doing = verb,
  danger,
  cancellable,
  isOutdated,
  run,
}) {
  const closing = new AbortController();
  let busy = false;
  let failure = null;

  function content({ close, update }) {
    async function onsubmit(event) {
      event.preventDefault();
      if (busy) return;
      const form = new FormData(event.target);
      busy = true;
      update();
      try {
        const message = await run(form, closing.signal);
        close();
        if (message) toast(message);
      } catch (error) {
        failure = error;
        if (closing.signal.aborted || isOutdated?.(error)) {
          close();
          toast(error.message, "bad");
        }
      }
      busy = false;
      update();
      reload();
    }

    function revise() {
      failure = null;
      update();
    }

    const look = danger ? "danger" : "primary";
    return h(
      "form",
      { onsubmit },
      text && h("p.muted", text),
      fields && h(".fields", { inert: busy && cancellable }, fields(revise)),
      failure && explain(failure),
      h(
        ".actions",
        button(busy && !cancellable ? "Close" : "Cancel", close),
        button(busy ? `${doing}…` : verb, null, { type: "submit", look, "aria-busy": busy }),
      ),
    );
  }

  openDialog(title, content, () => closing.abort());
}

/** What a dialog was about has changed or gone since it was opened. */
export const hasChanged = ({ status }) => status === 404 || status === 409;
