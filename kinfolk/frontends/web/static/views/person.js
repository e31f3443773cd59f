// One person: how well they are recognised, their samples, and renaming or forgetting them.

import { call, stillCalled } from "../api.js";
import { h } from "../dom.js";
import { avatar, back, button, empty, named, nameField, notice } from "../parts/blocks.js";
import { ask } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";
import { trend } from "../parts/trend.js";
import { redraw, state } from "../state.js";
import * as words from "../words.js";
import { addFiles } from "./adding.js";
import { clipRow, faceTile } from "./sample.js";

export const title = "People";

const ORIGINS = ["all", "enrolled", "learned", "confirmed"];
const ALSO_FORGOTTEN = [
  "Their history",
  "Kept visitors who look like them",
  "Every unnamed card in “Who is this?” that you did not keep",
  "Rejections of other people that were really this person",
  "Their name in the file names of other samples",
  "Their entities in Home Assistant",
];
let shownOrigin = "all";
addEventListener("hashchange", () => (shownOrigin = "all"));

export async function load(people, id) {
  const person = people.find((known) => known.id === id);
  if (!person) return {};
  const [samples, days] = await Promise.all(
    ["people.samples", "overview.recognition"].map((name) => call(name, { name: person.person })),
  );
  return { person, samples: samples.reverse(), days };
}

export function draw({ person, samples, days }) {
  const way = back("#people", "People");
  if (!person) return [way, empty("person", "No such person", "They may have been forgotten.")];
  const name = person.person;
  const drifts = state.now.questions.some((question) => question.person === name);
  const review = h("a.button", { href: "#questions" }, "Confirm");
  const of = (origin) => samples.filter((sample) => [sample.origin, "all"].includes(origin));
  const shown = (modality) => of(shownOrigin).filter((sample) => sample.modality === modality);
  return [
    way,
    h(
      "header.heading.profile",
      avatar(person.id, "large"),
      h("div", h("h1", named(name)), h("p", words.capital(words.samples(person)))),
      h(
        ".actions",
        h("a.button.primary", { href: `#enroll/${person.id}` }, icon("camera"), "Enroll again"),
        button("Add photos", () => addFiles(person), { symbol: "plus" }),
        button("Rename", () => rename(person), { symbol: "edit" }),
        button("Forget", () => forget(person), { symbol: "bin", look: "wary" }),
      ),
    ),
    drifts && notice("wait", [named(name), " has not been surely recognised lately."], review),
    h(
      "section.card.padded",
      h("h2", "Recognition over time"),
      days.length > 0 && h("p.muted", "Each day’s mean confidence, when the name was given."),
      trend(days),
    ),
    h(
      "section.card.padded.samples",
      h("header", h("h2", "Samples"), filter(of)),
      group("Faces", "ul.faces", shown("face").map(faceTile), "Add a few photos."),
      group("Voice", "ul.clips", shown("voice").map(clipRow), "Add a recording or a video."),
    ),
  ];
}

function filter(of) {
  const choices = ORIGINS.map((origin) => {
    function onclick() {
      shownOrigin = origin;
      redraw();
    }
    const props = { type: "button", onclick, "aria-pressed": origin === shownOrigin };
    return h("button", props, words.capital(origin), h("small", of(origin).length));
  });
  return h(".segments", { role: "group", "aria-label": "Which samples to show" }, choices);
}

function group(label, selector, items, advice) {
  const none = shownOrigin === "all" ? `None yet. ${advice}` : `None ${shownOrigin}.`;
  return [h("h3", label), items.length ? h(selector, items) : h("p.muted", none)];
}

function rename(member) {
  const old = member.person;
  ask({
    title: ["Rename ", named(old)],
    fields: () => h("label.field", "Name", nameField({ value: old })),
    verb: "Rename",
    async run(form) {
      await stillCalled(member);
      const { person } = await call("people.rename", { old, new: form.get("name") });
      return `${old} is now ${person}.`;
    },
  });
  document.querySelector("dialog[open] input").select();
}

function forget(person) {
  ask({
    title: ["Forget ", named(person.person), "?"],
    text: `This deletes their name and their ${words.samples(person)}. It also clears:`,
    fields: () => [
      h(
        "ul.remarks",
        ALSO_FORGOTTEN.map((item) => h("li", item)),
      ),
      h("p.muted", "It cannot be undone, and it does not reach backups."),
    ],
    verb: "Forget for good",
    doing: "Forgetting",
    danger: true,
    async run() {
      const { broker_waits } = await call("people.forget", { name: await stillCalled(person) });
      location.replace("#people");
      const later = broker_waits ? " Home Assistant keeps the name until Kinfolk next runs." : "";
      return `Forgot ${person.person}.${later}`;
    },
  });
}
