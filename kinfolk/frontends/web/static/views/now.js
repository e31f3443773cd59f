// Now: each room, who is in it, its sensors, and the pause.

import { call } from "../api.js";
import { h } from "../dom.js";
import {
  avatar,
  button,
  command,
  empty,
  heading,
  iconButton,
  named,
  notice,
  personAddress,
} from "../parts/blocks.js";
import { ask } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";
import { act, state } from "../state.js";
import { capital, count, dateAndTime, fromNow, list, percent } from "../words.js";
import { camera } from "./camera.js";

export const title = "Now";

const PAUSES_S = { "15 minutes": 900, "1 hour": 3600, "8 hours": 28_800, "Until I resume": 0 };
const SENSOR_STATES = {
  working: ["good", "working"],
  starting: ["wait", "starting"],
  unavailable: ["bad", "unavailable"],
  lent: ["wait", "in use elsewhere"],
  ended: ["", "played to its end"],
  paused: ["wait", "paused"],
};
const SENSED = { face: "seen", voice: "heard" };

export function draw() {
  const { now, people } = state;
  if (!now.running) {
    const text = "People and History still work. To see who is here, start it in a terminal:";
    return [
      heading(title, "Who is here, and who is speaking."),
      empty("unplugged", "Kinfolk is not running", text, command("kinfolk run")),
    ];
  }
  const toggle = now.paused
    ? button("Resume", resume, { symbol: "play", look: "primary" })
    : button("Pause", pause, { symbol: "pause" });
  const enroll = h("a.button", { href: "#people" }, "Add a person");
  return [
    heading(title, summary(now), toggle),
    !people.length && notice("wait", "Nobody is enrolled yet, so everyone is unknown.", enroll),
    h(
      ".rooms",
      now.rooms.map(({ room }) => roomCard(room, now)),
    ),
  ];
}

function summary({ paused, paused_until, present }) {
  if (paused) {
    const until = paused_until ? ` until ${dateAndTime(paused_until)}` : "";
    return `Paused${until}. Every camera and microphone is closed.`;
  }
  const names = [...new Set(present.map((entry) => entry.person))];
  if (!names.length) return "Nobody is seen or heard just now.";
  const members = names.filter((name) => name !== null).map((name) => `\u2068${name}\u2069`);
  const everyone = names.includes(null) ? [...members, "someone unknown"] : members;
  return `${capital(list(everyone))} ${everyone.length > 1 ? "are" : "is"} here.`;
}

function roomCard(room, now) {
  const here = (entries) => entries.filter((entry) => entry.room === room);
  const sensors = here(now.sensors);
  const eye = sensors.find(({ sensor }) => sensor === "camera");
  const [spoken] = here(now.spoken);
  const present = here(now.present);
  const closed = sensors.length > 0 && sensors.every((sensor) => sensor.state !== "working");
  const nobody = closed ? "Not watching or listening." : "Nobody is here.";
  return h(
    "section.room.card",
    { key: room, class: eye && "has-camera", "aria-label": room },
    eye && camera(room, eye.state === "working" ? null : stateOf(eye), here(now.regions)),
    h(
      ".room-side",
      h("h2", named(room)),
      present.length ? h("ul.present", present.map(presence)) : h("p.nobody", nobody),
      h(
        "footer",
        spoken && h("p.spoken", named(spoken.person ?? "Someone unknown"), spokeWhen(spoken)),
        h("ul.sensors", sensors.length ? sensors.map(health) : h("li", "No camera or microphone")),
      ),
    ),
  );
}

const spokeWhen = (speech) => ` spoke ${fromNow(speech.last_seen)}`;
const stateOf = (sensor) => `${capital(sensor.sensor)} ${SENSOR_STATES[sensor.state][1]}`;

function presence(entry) {
  const { id, person, speaking } = entry;
  const sensed = capital(list(entry.modalities.map((modality) => SENSED[modality])));
  const how = speaking ? "Speaking" : sensed;
  const unknown = entry.count > 1 ? `${entry.count} unknown people` : "Someone unknown";
  return h(
    "li",
    { key: id ?? "unknown", class: speaking && "speaking" },
    avatar(id),
    h(
      ".who",
      h("a", { href: id ? personAddress(id) : "#questions" }, named(person ?? unknown)),
      h("small", id ? `${how} · ${percent(entry.confidence)}` : how),
    ),
    speaking && h("span.voice-bars", h("i"), h("i"), h("i")),
    entry.sighting && iconButton("flag", `That is not ${person}`, () => disown(entry)),
  );
}

function health(sensor) {
  return h(
    "li",
    { key: sensor.sensor, title: sensor.source },
    icon(sensor.sensor),
    h("div", stateOf(sensor), sensor.detail ? h("small", sensor.detail) : null),
    h("span.dot", { class: SENSOR_STATES[sensor.state][0] }),
  );
}

function disown({ person, sighting }) {
  ask({
    title: ["That is not ", named(person), "?"],
    text: "Kinfolk will stop giving this name to faces or voices like it. History can undo this.",
    verb: "Wrong name",
    async run() {
      const { modality } = await call("people.reject", { id: sighting });
      return `A ${modality} like that will no longer be taken for ${person}.`;
    },
  });
}

function pause() {
  const waiting = state.now.questions.filter((q) => q.expires !== null && q.kind !== "member");
  const loss = waiting.length ? ` That drops ${count(waiting.length, "open question")}.` : "";
  const choices = Object.entries(PAUSES_S).map(([label, value]) =>
    h("label.choice", h("input", { type: "radio", name: "s", value, checked: !value }), label),
  );
  ask({
    title: "Pause Kinfolk",
    text: `Cameras and microphones close, and unknown people are cleared from memory.${loss}`,
    fields: () => h(".choices", { role: "radiogroup", "aria-label": "For how long" }, choices),
    verb: "Pause",
    doing: "Pausing",
    run: async (form) => void (await call("presence.pause", { seconds: Number(form.get("s")) })),
  });
}

function resume() {
  act(async () => void (await call("presence.resume")));
}
