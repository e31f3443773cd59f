// History: what was learned and corrected, why other encounters taught nothing, and undo.

import { call, sampleAddress } from "../api.js";
import { h } from "../dom.js";
import { button, empty, heading } from "../parts/blocks.js";
import { ask } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";
import { reload } from "../state.js";
import { capital, clock, count, day, percent } from "../words.js";
import { inspect, player } from "./sample.js";

export const title = "History";

const PAGE = 50;
const MAX_FACES = 6;
const SYMBOLS = { enrolled: "plus", learned: "spark", confirmed: "check", rejected: "cross" };
let limit = PAGE;

export async function load() {
  const [told, samples] = await Promise.all([
    call("learning.history", { limit }),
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
    const row = entry(change, samples, undoable.indexOf(change));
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

/** `later` counts the changes that would have to be undone before this one. */
function entry(change, samples, later) {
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
    change.can_undo && button(label, () => undo(change, later), { symbol: "undo", look }),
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

function undo(change, later) {
  const warning =
    change.action === "rejected" && !later
      ? "The rejection is lifted, but a sample that it deleted does not come back."
      : "Samples that were learned are deleted, and corrections are lifted. Enrollments stay.";
  ask({
    title: later ? `Undo this and ${count(later, "later change")}?` : "Undo this change?",
    text: `${warning} There is no redo.`,
    verb: "Undo",
    doing: "Undoing",
    danger: true,
    async run() {
      const undone = await call("learning.undo", { since: change.at, expected: later + 1 });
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
