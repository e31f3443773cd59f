// People: everyone who is enrolled, and which of them are easily confused.

import { call } from "../api.js";
import { h } from "../dom.js";
import { avatar, button, empty, heading, named, personAddress } from "../parts/blocks.js";
import { icon } from "../parts/icons.js";
import { redraw, state } from "../state.js";
import { count, list } from "../words.js";
import { addFiles } from "./adding.js";

export const title = "People";

/** Comes later than the rest, because with no daemon it has to wait for the models. */
let confusions = null;

export function load() {
  call("overview.confusions")
    .then((found) => (confusions = { found }))
    .catch((failure) => (confusions = { failure }))
    .then(redraw);
}

export function draw() {
  const { people } = state;
  const ways = [
    h("a.button.primary", { href: "#enroll" }, icon("plus"), "Enroll a person"),
    button("Add a person from files", () => addFiles()),
  ];
  if (!people.length) {
    const text = "It takes a minute in front of a camera, or a few photos.";
    return [
      heading(title, "Everyone whom Kinfolk knows by face or voice."),
      empty("people", "Nobody is enrolled yet", text, ways),
    ];
  }
  return [
    heading(title, "Everyone whom Kinfolk knows by face or voice.", ways),
    h("ul.people", people.map(card)),
    people.length > 1 && h("section.card.padded", h("h2", "Easily confused"), confused()),
  ];
}

function card({ id, person, faces, voices, learned }) {
  const room = state.fresh && state.now.present.find((entry) => entry.id === id)?.room;
  const drifts = state.now.questions.some((question) => question.person === person);
  return h(
    "li",
    { key: id },
    h(
      "a.card",
      { href: personAddress(id) },
      avatar(id, "large"),
      h("h2", named(person)),
      h("p.muted", `${count(faces, "face")} · ${count(voices, "voice clip")}`),
      h(
        ".badges",
        room && h("span.badge.confirmed", "Here now"),
        learned > 0 && h("span.badge.learned", `${learned} learned`),
        drifts && h("span.badge.wait", "Needs confirming"),
      ),
    ),
  );
}

function confused() {
  if (!confusions) return h("p.muted", "Comparing…");
  if (confusions.failure) return h("p.muted", confusions.failure.message);
  const pairs = new Map();
  for (const { person_id, other_id, modality } of confusions.found) {
    const pair = state.people.filter(({ id }) => id === person_id || id === other_id);
    const key = pair.map(({ id }) => id).join();
    if (pair.length === 2) pairs.set(key, [pair, [...(pairs.get(key)?.[1] ?? []), `${modality}s`]]);
  }
  if (!pairs.size) return h("p.muted", "Nobody. Everyone’s face and voice is clearly their own.");
  const rows = [...pairs.values()].map(([pair, alike]) => {
    const [one, other] = pair.map((p) => h("a", { href: personAddress(p.id) }, named(p.person)));
    return h(
      "li",
      h(
        ".pair",
        pair.map(({ id }) => avatar(id)),
      ),
      h(".who", h("span", one, " and ", other), h("small", `Their ${list(alike)} are alike`)),
    );
  });
  const advice = "When it is close, Kinfolk names neither. More samples of each help.";
  return [h("p.muted", advice), h("ul.confusions", rows)];
}
