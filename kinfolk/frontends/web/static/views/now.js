// Now: each room, who is in it, its sensors, and the pause.

import { call } from "../api.js";
import { h } from "../dom.js";
import { delivers, senses, stateOf, toneOf } from "../health.js";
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
import { ask, hasChanged } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";
import { act, state } from "../state.js";
import { capital, count, dateAndTime, fromNow, isolated, list, percent } from "../words.js";
import { camera } from "./camera.js";
import { regionList, regionRows } from "./regions.js";
import { isUntouched, welcome } from "./welcome.js";

export const title = "Now";
export const isLive = true;

const PAUSES_S = { "15 minutes": 900, "1 hour": 3600, "8 hours": 28_800, "Until I resume": 0 };
const HELD_BY_COMMAND =
  "Another program has paused Kinfolk for as long as it runs, so Resume cannot work. " +
  "The pause ends when that program does.";
const SENSED = { face: "seen", voice: "heard" };
const HELD = { body: "Seen, face hidden", sensor: "Held by the occupancy sensor" };
const UNSEEN = { body: "Seen, but not recognised", sensor: "By the occupancy sensor" };

export function draw() {
  const { now, fresh, failure, people } = state;
  if (!fresh) return heading(title, failure ? "Who is here is not known just now." : "Checking…");
  if (!now.running) {
    const text = "People and History still work. To see who is here, start it in a terminal:";
    return [
      heading(title, "Who is here, and who is speaking."),
      empty("unplugged", "Kinfolk is not running", text, command("kinfolk run")),
    ];
  }
  if (isUntouched()) return [heading(title, "Who is here, and who is speaking."), welcome()];
  const toggle = now.paused
    ? button("Resume", resume, {
        symbol: "play",
        look: "primary",
        disabled: now.paused_for_command,
      })
    : button("Pause", pause, { symbol: "pause" });
  const addRoom = h("a.button.primary", { href: "#room" }, "Add a room");
  return [
    heading(title, summary(now), toggle),
    now.paused_for_command && notice("wait", HELD_BY_COMMAND),
    !people.length && welcome(),
    !now.rooms.length &&
      empty(
        "now",
        "There is no room yet",
        "Kinfolk needs a camera, a microphone or a voice satellite.",
        addRoom,
      ),
    h(
      ".rooms",
      now.rooms.map(({ room }) => roomCard(room, now)),
    ),
  ];
}

function summary(now) {
  const { paused, paused_until, paused_for_command, present } = now;
  if (paused) {
    const until = paused_until && !paused_for_command ? ` until ${dateAndTime(paused_until)}` : "";
    if (now.sitting) return `Paused${until}, but an enrollment has its room's sensors open.`;
    return `Paused${until}. Every camera and microphone is closed.`;
  }
  const names = [...new Set(present.map((entry) => entry.person))];
  const unseen = now.occupancy
    .filter(({ room, held_by }) => held_by && !present.some((entry) => entry.room === room))
    .map(({ room }) => isolated(room));
  const somebody = unseen.length ? `Somebody is in ${list(unseen)}.` : "";
  if (!names.length) {
    if (somebody) return somebody;
    const blind = now.rooms.map(({ room }) => room).filter((room) => !senses(room, now).any);
    if (!blind.length && now.rooms.length) return "Nobody is seen or heard just now.";
    if (blind.length === now.rooms.length) return "Kinfolk cannot tell who is here.";
    return `Kinfolk cannot tell who is in ${list(blind.map(isolated))}, and notices nobody elsewhere.`;
  }
  const members = names.filter((name) => name !== null).map(isolated);
  const everyone = names.includes(null) ? [...members, "someone unknown"] : members;
  return `${capital(list(everyone))} ${everyone.length > 1 ? "are" : "is"} here. ${somebody}`.trim();
}

function roomCard(room, now) {
  const here = (entries) => entries.filter((entry) => entry.room === room);
  const sensors = here(now.sensors);
  const eye = sensors.find(({ sensor }) => sensor === "camera");
  const [spoken] = here(now.spoken);
  const present = here(now.present);
  const [{ held_by }] = here(now.occupancy);
  const speaks = now.hears_speech.includes(room) && !present.some((entry) => entry.speaking);
  const devices = [
    ...sensors.map(health),
    ...(now.satellites.includes(room)
      ? [h("li", icon("microphone"), h("div", "Voice satellite"))]
      : []),
    ...here(now.occupancy_sensors).map(occupancySensor),
  ];
  return h(
    "section.room.card",
    { key: room, class: eye && "has-camera", "aria-label": room },
    eye && camera(room, delivers(eye) ? null : stateOf(eye), here(now.regions), here(now.screens)),
    h(
      ".room-side",
      h("header", h("h2", named(room)), settingsLink(room, now)),
      present.length > 0 && h("ul.present", present.map(presence)),
      !present.length && held_by && h("ul.present", somebodyUnseen(held_by)),
      speaks && h("p.speech", voiceBars(), "Somebody is speaking"),
      !present.length && !held_by && !speaks && h("p.nobody", nobody(room, now)),
      !eye && regionList(regionRows(room, here(now.regions))),
      h(
        "footer",
        spoken && h("p.spoken", named(spoken.person ?? "Someone unknown"), spokeWhen(spoken)),
        h("ul.sensors", devices.length ? devices : h("li", "No camera or microphone")),
      ),
    ),
  );
}

function settingsLink(room, { settings }) {
  const place = settings.rooms.findIndex(({ name }) => name === room) + 1;
  const label = `Change ${room}`;
  return h(
    "a.icon-button",
    { href: `#room/${place}`, "aria-label": label, title: label },
    icon("settings"),
  );
}

const spokeWhen = (speech) => ` spoke ${fromNow(speech.last_seen)}`;
const voiceBars = () => h("span.voice-bars", h("i"), h("i"), h("i"));

/** Only a room that is both watched and listened to can be called empty. */
function nobody(room, now) {
  if (now.paused) return now.sitting ? "Nobody is recognised." : "Not watching or listening.";
  const { sees, hears, commands, detects } = senses(room, now);
  if (sees) return hears ? "Nobody is here." : "Nobody is in view.";
  if (detects) return "Nobody is here, by the occupancy sensor.";
  if (hears) return "Nobody has been heard lately. Kinfolk cannot see this room.";
  if (commands) return "People are noticed here only when they speak to the voice satellite.";
  return "Kinfolk cannot tell who is here.";
}

function presence(entry) {
  const { id, person, speaking } = entry;
  const sensed = capital(list(entry.modalities.map((modality) => SENSED[modality])));
  const how = speaking ? "Speaking" : (HELD[entry.held_by] ?? sensed);
  const card = entry.card ? `#questions/${entry.card}` : "#questions";
  const unknown = entry.count > 1 ? `${entry.count} unknown people` : "Someone unknown";
  return h(
    "li",
    { key: id ?? "unknown", class: speaking && "speaking" },
    avatar(id),
    h(
      ".who",
      h("a", { href: id ? personAddress(id) : card }, named(person ?? unknown)),
      h("small", id ? `${how} · ${percent(entry.confidence)}` : how),
    ),
    speaking && voiceBars(),
    entry.sighting && iconButton("flag", `That is not ${person}`, () => disown(entry)),
  );
}

function somebodyUnseen(heldBy) {
  const words = h(".who", h("span", "Somebody"), h("small", UNSEEN[heldBy] ?? "Not recognised"));
  return h("li", { key: "unseen" }, avatar(null), words);
}

function occupancySensor({ topic, reading }) {
  const said = reading === null ? "has no reading" : reading ? "on" : "off";
  return h(
    "li",
    { key: "occupancy", title: topic },
    icon("person"),
    h("div", `Occupancy sensor ${said}`),
    h("span.dot", { class: reading === null ? "wait" : "good" }),
  );
}

function health(sensor) {
  return h(
    "li",
    { key: sensor.sensor, title: sensor.source },
    icon(sensor.sensor),
    h("div", stateOf(sensor), sensor.detail ? h("small", sensor.detail) : null),
    h("span.dot", { class: toneOf(sensor) }),
  );
}

function disown({ person, sighting }) {
  ask({
    title: ["That is not ", named(person), "?"],
    text: [
      "A face or voice like this one will no longer be taken for ",
      named(person),
      ". You can undo this in History.",
    ],
    verb: "Wrong name",
    isOutdated: hasChanged,
    async run() {
      const { modalities } = await call("people.reject", { id: sighting });
      return `A ${modalities.join(" or ")} like that will no longer be taken for ${person}.`;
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
  act(async () => {
    if ((await call("presence.resume")).paused_for_command) throw new Error(HELD_BY_COMMAND);
  });
}
