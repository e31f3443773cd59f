// Modal dialogs. The browser keeps focus inside one, and closes it on Escape.

import { h, render } from "../dom.js";
import { reload } from "../state.js";
import { button, explain, iconButton } from "./blocks.js";
import { toast } from "./toast.js";

/** Show `content({close, update})` under a title. Closing gives focus back to the opener. */
export function openDialog(title, content) {
  document.querySelector("dialog[open]")?.close();
  const dialog = document.body.appendChild(document.createElement("dialog"));
  const close = () => dialog.close();
  const update = () =>
    render(dialog, h("h2", { id: "dialog-title" }, title), content({ close, update }), [
      iconButton("cross", "Close", close),
    ]);
  dialog.setAttribute("aria-labelledby", "dialog-title");
  dialog.onclose = () => dialog.remove();
  update();
  dialog.showModal();
}

/**
 * Ask before acting. `run(form data)` does the work, and returns what to tell the user.
 * If it fails, the dialog stays open with the cause.
 */
export function ask({ title, text, fields, verb, doing = verb, danger = false, run }) {
  let busy = false;
  let failure = null;
  openDialog(title, ({ close, update }) => {
    async function onsubmit(event) {
      event.preventDefault();
      if (busy) return;
      busy = true;
      update();
      try {
        const message = await run(new FormData(event.target));
        close();
        if (message) toast(message);
      } catch (error) {
        failure = error;
        if (!event.target.isConnected) toast(error.message, "bad");
      }
      busy = false;
      update();
      reload();
    }

    const look = danger ? "danger" : "primary";
    return h(
      "form",
      { onsubmit },
      text && h("p.muted", text),
      fields?.(update),
      failure && explain(failure),
      h(
        ".actions",
        button("Cancel", close),
        button(busy ? `${doing}…` : verb, null, { type: "submit", look, "aria-busy": busy }),
      ),
    );
  });
}
