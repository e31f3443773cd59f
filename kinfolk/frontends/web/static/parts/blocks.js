// The small pieces that every view is made of.

import { sampleAddress } from "../api.js";
import { h } from "../dom.js";
import { state } from "../state.js";
import { icon } from "./icons.js";

/** Keeps a name that is written from right to left from reordering the words beside it. */
export const named = (name) => h("bdi", name);
export const command = (text) => h("code.command", text);
export const personAddress = (id) => `#people/${id}`;

export const back = (href, label) => h("a.back", { href }, icon("back"), label);

export function heading(title, summary, ...actions) {
  return h("header.heading", h("div", h("h1", title), h("p", summary)), h(".actions", actions));
}

export function button(label, onclick, { symbol, look, ...props } = {}) {
  return h("button.button", { type: "button", class: look, onclick, ...props }, [
    symbol && icon(symbol),
    h("span", label),
  ]);
}

export function iconButton(symbol, label, onclick) {
  const props = { type: "button", onclick, "aria-label": label, title: label };
  return h("button.icon-button", props, icon(symbol));
}

export function empty(symbol, title, text, ...actions) {
  return h(
    "section.empty.card",
    h(".emblem", icon(symbol)),
    h("h2", title),
    h("p", text),
    h(".actions", actions),
  );
}

/** One subject of Settings: how it stands, the way to change it, and any list. */
export function section(title, text, action, ...more) {
  const words = h("div", h("h2", title), h("p.muted", text));
  return h("section.card.padded.setting", { key: title }, h("header", words, action), more);
}

/** A bar that is filled to a share from 0 to 1. */
export function meter(label, share, text) {
  const filled = Math.round(100 * Math.min(share, 1));
  const props = { role: "meter", "aria-label": label, "aria-valuenow": filled };
  const bar = h("div", props, h("i", { style: { width: `${filled}%` } }));
  return h(".meter", h("span", label), bar, h("small", text));
}

export function notice(tone, text, ...actions) {
  const props = { class: tone, role: tone === "bad" ? "alert" : null };
  return h(".notice", props, icon("alert"), h("p", text), actions);
}

/** A person's first face, or their initial. With no id, someone unknown. */
export function avatar(id, size) {
  const portrait = state.portraits[id];
  const person = state.people.find((known) => known.id === id);
  let picture = icon("person");
  if (portrait) picture = h("img", { src: sampleAddress(portrait), alt: "" });
  else if (person) picture = [...person.person][0].toUpperCase();
  const props = { class: [size, !person && "unknown"].filter(Boolean).join(" ") };
  return h("span.avatar", { ...props, "aria-hidden": true }, picture);
}

/** A field for a name. Browsers would otherwise save what is typed, and send it to be spelled. */
export function nameField(props) {
  const discreet = { autocomplete: "off", spellcheck: "false" };
  return h("input", { name: "name", required: true, maxlength: 100, ...discreet, ...props });
}

/** Why a form was refused, with the field `twin` if that is a way out. */
export function explain({ message, mayBeTwin }) {
  const box = h("input", { type: "checkbox", name: "twin" });
  const twin = h("label.check", box, "This is somebody else, who is very like a member");
  return [notice("bad", message), mayBeTwin && twin];
}
