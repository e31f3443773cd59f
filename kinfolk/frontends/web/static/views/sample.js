// One sample: where it came from, and what a user can say of it.

import { call, sampleAddress, stillCalled } from "../api.js";
import { h } from "../dom.js";
import { avatar, button, iconButton, named } from "../parts/blocks.js";
import { ask, hasChanged, openDialog } from "../parts/dialog.js";
import { voiceClip } from "../parts/voice-clip.js";
import { act, state } from "../state.js";
import { capital, dateAndTime, shortDate } from "../words.js";

const badge = ({ origin }) => h("span.badge", { class: origin }, capital(origin));
const describe = (sample) => `${sample.origin} ${sample.modality} sample ${sample.id}`;
const teacher = ({ taught_by }) => (taught_by ? `Taught by ${taught_by}` : "Given by you");

export function faceTile(sample) {
  return h(
    "li",
    { key: sample.id },
    h(
      "button.face",
      { type: "button", onclick: () => inspect(sample) },
      h("img", { src: sampleAddress(sample.id), alt: describe(sample), loading: "lazy" }),
      badge(sample),
      h("small", teacher(sample)),
    ),
  );
}

export function clipRow(sample) {
  const facts = `${teacher(sample)} · ${sample.speech_s.toFixed(1)} s · ${shortDate(sample.added_at)}`;
  return h("li.clip", { key: sample.id }, player(sample), h("p", badge(sample), h("small", facts)));
}

export function player(sample) {
  return [
    voiceClip(sampleAddress(sample.id), describe(sample)),
    iconButton("more", `Review ${describe(sample)}`, () => inspect(sample)),
  ];
}

export function inspect(sample) {
  const { id, person, person_id, modality } = sample;
  const facts = {
    Origin: [badge(sample), ` ${teacher(sample)}`],
    Added: dateAndTime(sample.added_at),
    Source: sample.source,
  };
  openDialog([`${capital(modality)} of `, named(person)], ({ close }) => {
    function confirm() {
      close();
      act(async () => {
        await call("people.confirm", { id, person_id });
        return `Confirmed as ${person}.`;
      });
    }
    return h(
      ".inspect",
      modality === "face"
        ? h("img", { src: sampleAddress(id), alt: describe(sample) })
        : h(".clip", voiceClip(sampleAddress(id), describe(sample))),
      h(
        "dl",
        Object.entries(facts).map(([term, value]) => [h("dt", term), h("dd", value)]),
      ),
      h(
        ".actions",
        sample.origin === "learned" &&
          button("Confirm", confirm, { symbol: "check", look: "primary" }),
        state.people.length > 1 && button("Move", () => move(sample), { symbol: "swap" }),
        button("Delete", () => discard(sample), { symbol: "bin" }),
        button("Not this person", () => reject(sample), { symbol: "cross", look: "wary" }),
      ),
    );
  });
}

function move({ id, person_id, modality }) {
  const others = state.people.filter((other) => other.id !== person_id);
  const choices = others.map((other, place) => {
    const props = { type: "radio", name: "place", value: place, required: true };
    return h("label.choice", h("input", props), avatar(other.id, "small"), named(other.person));
  });
  ask({
    title: `Whose ${modality} is it?`,
    text: "It becomes a confirmed sample of theirs. History can undo this.",
    fields: () => h(".choices", { role: "radiogroup", "aria-label": "Person" }, choices),
    verb: "Move",
    isOutdated: hasChanged,
    async run(form) {
      const name = await stillCalled(others[form.get("place")]);
      const { person } = await call("people.confirm", { id, name, person_id });
      return `Moved to ${person}.`;
    },
  });
}

function discard({ id, person, person_id, modality }) {
  ask({
    title: [`Delete this ${modality} of `, named(person), "?"],
    text: `For a poor sample of the right person. It is deleted for good, and a ${modality} like it can still get their name.`,
    verb: "Delete sample",
    doing: "Deleting",
    danger: true,
    isOutdated: hasChanged,
    async run() {
      await call("people.delete", { id, person_id });
      return `Deleted a ${modality} of ${person}.`;
    },
  });
}

function reject({ id, person, person_id, modality }) {
  ask({
    title: ["This is not ", named(person), "?"],
    text: `The sample is deleted for good, and a ${modality} like it will no longer get their name.`,
    verb: "Delete sample",
    doing: "Deleting",
    danger: true,
    isOutdated: hasChanged,
    async run() {
      await call("people.reject", { id: String(id), person_id });
      return `A ${modality} like that will no longer be taken for ${person}.`;
    },
  });
}
