// Labelled fields. Each shows one key of a draft, and writes to it, so that nothing typed is lost
// when its view is drawn afresh.

import { h } from "../dom.js";
import { redraw } from "../state.js";

/** Browsers would otherwise save what is typed, send it to be spelled, and give it a capital. */
const VERBATIM = { autocomplete: "off", spellcheck: "false", autocapitalize: "none" };

/** A browser refuses a form without a word if the field at fault is folded away. */
const unfold = ({ target }) => target.closest("details")?.setAttribute("open", "");

/** `changed(key)` is called after each change. */
export function fieldsOf(draft, changed = redraw) {
  const set = (name, value) => {
    draft[name] = value;
    changed(name);
  };
  return {
    text(name, label, { help, ...props } = {}) {
      const oninput = ({ target }) => set(name, target.value);
      const own = { name, value: draft[name], oninput, oninvalid: unfold };
      const input = h("input", { ...own, ...VERBATIM, ...props });
      return h("label.field", { key: name }, label, input, help && h("small", help));
    },

    check(name, label, help) {
      const onchange = ({ target }) => set(name, target.checked);
      const box = h("input", { type: "checkbox", name, checked: draft[name], onchange });
      return h("label.check", { key: name }, box, h(".who", label, help && h("small", help)));
    },

    /** Each option has a `value`, a `label` and perhaps `help`. */
    choice(name, legend, options) {
      const rows = options.map(({ value, label, help }) => {
        const checked = draft[name] === value;
        const radio = { type: "radio", name, checked, onchange: () => set(name, value) };
        const words = h(".who", h("span", label), help && h("small", help));
        return h("label.choice", { key: value }, h("input", radio), words);
      });
      return h("fieldset.choices", { key: name }, h("legend", legend), rows);
    },
  };
}

export const PORT = { type: "number", inputmode: "numeric", min: 1, max: 65_535 };
export const PASSWORD = { type: "password", autocomplete: "new-password" };

/** An empty field takes its setting out. */
export const textOrNull = (typed) => typed?.trim() || null;
export const numberOrNull = (typed) => (String(typed ?? "").trim() ? Number(typed) : null);

/** The handler of a form that this page sends by itself. */
export const submitting = (send) => (event) => {
  event.preventDefault();
  send();
};
