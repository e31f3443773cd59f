// Who is this? Unknown people, unsure voice commands, and members who need a confirmation.

import { call, snippetAddress } from "../api.js";
import { h } from "../dom.js";
import {
  avatar,
  button,
  empty,
  explain,
  heading,
  named,
  nameField,
  notice,
} from "../parts/blocks.js";
import { ask } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";
import { toast } from "../parts/toast.js";
import { voiceClip } from "../parts/voice-clip.js";
import { redraw, reload, state } from "../state.js";
import { count, fromNow, list, samples } from "../words.js";

export const title = "Who is this?";

/** What the user has done on each card so far, by its question's id. */
const answers = new Map();

export function draw() {
  const { questions, running, paused } = state.now;
  for (const id of state.answering) {
    if (!questions.some((question) => question.id === id)) state.answering.delete(id);
  }
  const top = heading(title, "Unknown people stay in memory only, unless you keep or name them.");
  if (!questions.length) {
    let text = "When someone unknown stays a while or comes back, they appear here.";
    if (paused) text = "Kinfolk is paused, and has cleared everyone unknown from its memory.";
    if (!running) text = "Kinfolk is not running. Unknown people appear here while it is.";
    return [top, empty("check", "Nobody is waiting for a name", text)];
  }
  const members = state.people.map(({ person }) => h("option", { value: person }));
  for (const { id } of questions)
    if (!answers.has(id)) answers.set(id, { leftOut: new Set(), part: "" });
  // A new card goes last, so that none moves from under the pointer.
  const ordered = [...answers.keys()].flatMap((id) => questions.filter((q) => q.id === id));
  // An address can name a card, as in #questions/1a2b3c. That one leads.
  ordered.sort((a, b) => (b.id === state.parameter) - (a.id === state.parameter));
  const isGone = state.parameter && ordered[0].id !== state.parameter;
  return [
    top,
    isGone && notice("wait", "That person is not waiting for a name any more."),
    h(".questions", ordered.map(card)),
    h("datalist", { id: "members" }, members),
  ];
}

function card(question) {
  const { id, kind, snippets, expires } = question;
  const answer = answers.get(id);
  // Keeping a part numbers it afresh, so the ticks and the pictures must begin afresh too.
  if (snippets.length < answer.count) Object.assign(answer, { leftOut: new Set(), part: "?part" });
  answer.count = snippets.length;
  const member = state.people.find(({ person }) => person === question.person);
  const of = (modality) => snippets.filter((snippet) => snippet.modality === modality);
  const faces = of("face").map((snippet) => face(id, snippet, answer));
  const clips = of("voice").map((snippet) => clip(id, snippet, answer));
  function hold() {
    if (state.answering.has(id)) return;
    state.answering.add(id);
    reload(); // An answer that is on its way may already lack this card.
  }
  function onsubmit(event) {
    event.preventDefault();
    const form = new FormData(event.target);
    respond(answer, () => name(question, answer, form.get("name"), form.has("twin")));
  }
  return h(
    "form.question.card.padded",
    { key: id, onsubmit, onpointerdown: hold, onkeydown: hold, "aria-labelledby": `title-${id}` },
    h(
      "header",
      member && avatar(member.id),
      h("div", h("h2", { id: `title-${id}` }, headline(question)), h("p.muted", story(question))),
      expires === null && h("span.badge.confirmed", "Kept on disk"),
      expires !== null && kind !== "member" && h("span.badge", `Expires ${fromNow(expires)}`),
    ),
    faces.length > 0 && h("ul.faces", faces),
    clips.length > 0 && h("ul.clips", clips),
    h(
      "small",
      snippets.length > 1 && "Untick any that is somebody else. ",
      !member && "A new name enrolls them, and a member’s name adds to that member.",
    ),
    answer.failure && explain(answer.failure),
    h("footer", naming(question, answer), putting(question, answer)),
  );
}

function headline({ kind, person, visits }) {
  if (kind === "member") return ["Is this still ", named(person), "?"];
  if (kind === "command") return "Who gave this voice command?";
  if (kind === "voice") return "A voice that keeps coming back";
  return visits > 1 ? "Someone who keeps coming" : "Someone new";
}

function story({ kind, visits, rooms, last_seen }) {
  if (kind === "member")
    return "Kinfolk has not been sure of them lately. Confirming lets it learn again.";
  const verb = kind === "visitor" ? "Seen" : "Heard";
  const when =
    visits > 1 ? `${count(visits, "time")}, last ${fromNow(last_seen)}` : fromNow(last_seen);
  return `${verb} ${when} · ${list(rooms)}`;
}

function tick(number, label, { leftOut }) {
  const onchange = ({ target }) => (target.checked ? leftOut.delete(number) : leftOut.add(number));
  const props = { type: "checkbox", checked: !leftOut.has(number), onchange };
  return [h("input", { ...props, "aria-label": `Use ${label} ${number}` }), icon("check")];
}

function face(id, { number }, answer) {
  const picture = h("img", { src: snippetAddress(id, number) + answer.part, alt: "" });
  return h(
    "li",
    { key: number + answer.part },
    h("label.pick", picture, h("span.tick", tick(number, "face", answer))),
  );
}

function clip(id, { number }, answer) {
  return h(
    "li.clip.pick",
    { key: number + answer.part },
    voiceClip(snippetAddress(id, number) + answer.part, `clip ${number}`),
    h("label.tick", tick(number, "clip", answer)),
  );
}

function naming({ kind, person }, { busy }) {
  const submit = { type: "submit", look: "primary", "aria-busy": busy };
  if (kind === "member") {
    const field = h("input", { type: "hidden", name: "name", value: person });
    return h(".naming", field, button(["Yes, this is ", named(person)], null, submit));
  }
  const field = nameField({
    list: "members",
    placeholder: "Their name",
    "aria-label": "Their name",
  });
  return h(".naming", field, button("Name", null, submit));
}

function putting(question, answer) {
  const { id, kind, expires } = question;
  async function keep() {
    const { snippets } = await call("review.keep", { id, only: ticked(question, answer) });
    const [faces, voices] = ["face", "voice"].map(
      (modality) => snippets.filter((snippet) => snippet.modality === modality).length,
    );
    return `Kept ${samples({ faces, voices })} on disk, until you name or dismiss them.`;
  }
  async function dismiss() {
    await call("review.dismiss", { id });
    return "Dismissed. Their faces and clips are deleted.";
  }
  const askFirst = () =>
    ask({
      title: "Dismiss someone whom you kept?",
      text: "Their faces and clips are deleted from the disk. This cannot be undone.",
      verb: "Dismiss",
      danger: true,
      run: dismiss,
    });
  const canKeep = expires !== null && kind !== "member";
  const onDismiss = expires === null ? askFirst : () => respond(answer, dismiss);
  return h(
    ".actions",
    canKeep &&
      button("Keep for later", () => respond(answer, keep), { symbol: "keep", look: "quiet" }),
    button("Dismiss", onDismiss, { symbol: "cross", look: "quiet" }),
  );
}

/** Only what is on the screen is sent, though the group may have grown since it was drawn. */
function ticked({ snippets }, { leftOut }) {
  const only = snippets.map(({ number }) => number).filter((number) => !leftOut.has(number));
  if (!only.length) throw new Error("Tick at least one face or clip.");
  return only;
}

async function name(question, answer, name, twin) {
  const only = ticked(question, answer);
  const result = await call("review.name", { id: question.id, name, only, twin });
  const verb = result.new ? "Enrolled" : "Confirmed";
  return [`${verb} ${result.person}, with ${samples(result)}.`, ...result.notes].join(" ");
}

async function respond(answer, work) {
  if (answer.busy) return;
  answer.busy = true;
  redraw();
  try {
    toast(await work());
    answer.failure = null;
  } catch (failure) {
    answer.failure = failure;
  }
  await reload();
  answer.busy = false;
  redraw();
}
