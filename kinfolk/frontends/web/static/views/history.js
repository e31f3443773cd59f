// History: what was learned and corrected, why other encounters taught nothing, and undo.

import { call, Failure, sampleAddress } from "../api.js";
import { h } from "../dom.js";
import { button, empty, heading } from "../parts/blocks.js";
import { ask, hasChanged } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";
import { reload } from "../state.js";
import { capital, clock, count, day, percent } from "../words.js";
import { inspect, player } from "./sample.js";

export const title = "History";

const PAGE = 50;
const MAX_FACES = 6;
const SYMBOLS = {
  enrolled: "plus",
  learned: "spark",
  confirmed: "check",
  rejected: "cross",
  deleted: "bin",
};
let limit = PAGE;

export async function load() {
  const [told, samples] = await Promise.all([
    call("learning.history", { limit, ids: false }),
    call("people.samples"),
  ]);
  return { ...told, samples: new Map(samples.map((sample) => [sample.id, sample])) };
}

export function draw({ changes, older, untaught, untaught_days, samples }) {
  const top = heading(title, "What Kinfolk learned and why, and what you corrected.");
  if (!changes.length) {
    const text = "Enrollments, lessons and corrections will be listed here.";
    return [top, empty("history", "Nothing has happened yet", text)];
  }
  const undoable = changes.filter((change) => change.can_undo);
  const days = new Map();
  for (const change of changes) {
    const row = entry(change, samples, undoable.slice(0, undoable.indexOf(change) + 1));
    days.set(day(change.at), [...(days.get(day(change.at)) ?? []), row]);
  }
  const sections = [...days].map(([label, rows]) =>
    h("section", { key: label }, h("h2.day", label), h("ol.card.changes", rows)),
  );
  const more = older > 0 && button(`Show older (${older})`, showOlder);
  return [top, h(".history", h(".days", sections, more), reasons(untaught, untaught_days))];
}

function showOlder() {
  limit += PAGE;
  reload();
}

/** `undoing` lists this change last, after those that would have to be undone before it. */
function entry(change, samples, undoing) {
  const later = undoing.length > 1;
  const held = change.undone ? [] : change.samples.flatMap((id) => samples.get(id) ?? []);
  const label = later ? "Undo to here" : "Undo";
  const look = later ? "small quiet" : "small";
  return h(
    "li",
    { key: change.id, class: change.undone && "undone" },
    h("span.emblem", { class: change.action }, icon(SYMBOLS[change.action] ?? "history")),
    h(
      ".told",
      h("small", clock(change.at), change.undone && " · undone"),
      change.text.map((line) => h("p", line)),
      held.length > 0 && h(".evidence", evidence(held, change.action === "enrolled")),
    ),
    change.can_undo && button(label, () => undo(undoing), { symbol: "undo", look }),
  );
}

function evidence(samples, facesOnly) {
  const of = (modality) => samples.filter((sample) => sample.modality === modality);
  const faces = of("face").slice(0, MAX_FACES);
  const clips = facesOnly ? [] : of("voice");
  return [
    faces.map((sample) =>
      h(
        "button",
        { key: sample.id, type: "button", onclick: () => inspect(sample) },
        h("img", {
          src: sampleAddress(sample.id),
          alt: `Face sample ${sample.id}`,
          loading: "lazy",
        }),
      ),
    ),
    clips.map((sample) => h(".clip", { key: sample.id }, player(sample))),
  ];
}

function undo(undoing) {
  const later = undoing.length - 1;
  const effects = undoing.map(({ text, undo_text }) => h("li", undo_text, h("small", text[0])));
  ask({
    title: later ? `Undo this and ${count(later, "later change")}?` : "Undo this change?",
    fields: () => [h("ul.remarks", effects), h("p.muted", "Enrollments stay. There is no redo.")],
    verb: "Undo",
    doing: "Undoing",
    danger: true,
    isOutdated: hasChanged,
    async run() {
      // One change undone elsewhere and another made would leave the count as it was.
      const { changes } = await call("learning.history", { limit, ids: false });
      if (changes.find((change) => change.can_undo)?.id !== undoing[0].id) {
        throw new Failure("The history has changed since it was shown. Nothing was undone.", 409);
      }
      const since = undoing.at(-1).at;
      const undone = await call("learning.undo", { since, expected: undoing.length });
      return `Undid ${count(undone.length, "change")}.`;
    },
  });
}

function reasons(untaught, days) {
  const most = Math.max(...Object.values(untaught));
  const rows = Object.entries(untaught).map(([reason, number]) =>
    h(
      "li",
      h("span", capital(reason)),
      h("strong", number.toLocaleString()),
      h("span.bar", h("i", { style: { width: percent(number / most) } })),
    ),
  );
  return h(
    "aside.card.padded",
    h("h2", "Why nothing was learned"),
    h("p.muted", `Most encounters teach nothing, and should. In the last ${days} days:`),
    rows.length ? h("ul.reasons", rows) : h("p", "No encounters yet."),
  );
}
