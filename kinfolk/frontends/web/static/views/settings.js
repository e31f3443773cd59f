// Settings: the rooms, voice commands, the broker and learning. A change takes effect at once.

import { call } from "../api.js";
import { h } from "../dom.js";
import { button, heading, named, notice, section } from "../parts/blocks.js";
import { ask } from "../parts/dialog.js";
import { fieldsOf, numberOrNull, PASSWORD, PORT, textOrNull } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { act, state } from "../state.js";
import { capital, isolated, list } from "../words.js";
import { devicesSection, loadDevices } from "./devices.js";
import { voiceChange, voiceDraft, voiceFields } from "./voice.js";

export const title = "Settings";

/** As a broker's host, it means the one that Home Assistant names. */
const SUPERVISOR = "supervisor";

export const load = loadDevices;

export function draw(devices) {
  const { settings } = state.now;
  return [
    heading(title, "A change takes effect at once.", h("a.button", { href: "#status" }, "Status")),
    rooms(settings),
    voiceCommands(settings),
    broker(settings),
    learning(settings),
    devicesSection(settings, devices),
  ];
}

function rooms(settings) {
  const rows = settings.rooms.map((room, index) =>
    h(
      "li",
      h(
        "a",
        { href: `#room/${index + 1}` },
        h("span.emblem", icon(room.camera ? "camera" : "microphone")),
        h(".who", h("strong", named(room.name)), h("small", equipment(room))),
        icon("forward"),
      ),
    ),
  );
  const text = rows.length
    ? "Where Kinfolk looks and listens."
    : "There is no room yet, so nobody is noticed.";
  const add = h("a.button", { href: "#room" }, icon("plus"), "Add a room");
  return section("Rooms", text, add, rows.length > 0 && h("ul.rows", rows));
}

function equipment({ camera, microphone, camera_sound, wyoming_port, occupancy_topic }) {
  const parts = [
    camera && (camera_sound ? "camera with sound" : "camera"),
    microphone && !camera_sound && "microphone",
    wyoming_port && "voice satellite",
    occupancy_topic && "occupancy sensor",
  ];
  return capital(list(parts.filter(Boolean)) || "no camera or microphone");
}

/** `changeOf(draft)` gives the arguments of `settings.change`. */
function edit({ title, text, draft, fields, changeOf }) {
  const open = () =>
    ask({
      title,
      text,
      fields: (revise) => fields(fieldsOf(draft, revise)),
      verb: "Save",
      doing: "Saving",
      async run() {
        await call("settings.change", changeOf(draft));
        return "Saved.";
      },
    });
  return button("Change", open, { "aria-label": `Change ${title}` });
}

/** On a phone, the notices at the top are out of sight of whoever has just changed this. */
const faultsOf = (...components) =>
  state.now.problems
    .filter(({ component }) => components.includes(component))
    .map(({ text }) => notice("bad", text));

function voiceCommands(settings) {
  const title = "Voice commands";
  const ports = settings.rooms
    .filter(({ wyoming_port }) => wyoming_port)
    .map(({ name, wyoming_port }) => `${isolated(name)} on port ${wyoming_port}`);
  if (!ports.length) {
    return section(
      title,
      "Off. To learn who gives each command, open a room above and give it a voice satellite.",
    );
  }
  const change = edit({
    title,
    text: "These hold for every room. A room’s port is among its own settings.",
    draft: voiceDraft(settings),
    fields: (fields) => voiceFields(fields, settings),
    changeOf: (draft) => ({ wyoming: voiceChange(draft, settings) }),
  });
  return section(
    title,
    `${list(ports)}. Commands go on to ${settings.wyoming.recogniser}.`,
    change,
    faultsOf("recogniser", "proxy"),
  );
}

function broker({ mqtt, in_app }) {
  const title = "MQTT broker";
  const isOwn = mqtt.host === SUPERVISOR;
  const draft = { ...mqtt, isOwn, host: isOwn ? "" : mqtt.host, password: "" };
  const login = ({ text, check }) => [
    h(
      ".side-by-side.uneven",
      text("host", "Address", { inputmode: "url", placeholder: "192.168.1.5" }),
      text("port", "Port", { ...PORT, placeholder: "1883" }),
    ),
    h(
      ".side-by-side",
      text("username", "User"),
      text("password", "Password", { ...PASSWORD, placeholder: mqtt.has_password && "Unchanged" }),
    ),
    check("tls", "Encrypt the connection (TLS)"),
  ];
  const change = edit({
    title,
    text: "With none, Home Assistant is not told who is here.",
    draft,
    fields: (fields) => [
      in_app && fields.check("isOwn", "Use Home Assistant’s own broker"),
      !draft.isOwn && login(fields),
      fields.check(
        "stranger_picture",
        "Send a stranger’s picture",
        "Whoever can read the broker can see it.",
      ),
    ],
    changeOf: () => ({ mqtt: brokerChange(draft, mqtt) }),
  });
  const text = mqtt.host
    ? `Home Assistant is told who is here through ${isOwn ? "its own broker" : mqtt.host}.`
    : "Off. A broker tells Home Assistant who is here.";
  return section(title, text, change, faultsOf("broker"));
}

/** Only what differs is sent, so that a setting which comes from the environment stays that way. */
function brokerChange(draft, stored) {
  const login = draft.isOwn ? { host: SUPERVISOR, tls: false } : draft;
  const typed = {
    host: login.host.trim(),
    port: numberOrNull(login.port),
    username: textOrNull(login.username),
    tls: login.tls,
    stranger_picture: draft.stranger_picture,
  };
  const keys = Object.fromEntries(
    Object.entries(typed).filter(([key, value]) => value !== stored[key]),
  );
  if (login.password || keys.username === null) keys.password = login.password || null;
  return keys;
}

function learning({ learning: { enabled } }) {
  const flip = () =>
    act(async () => {
      await call("settings.change", { learning: { enabled: !enabled } });
      return enabled ? "Learning is off." : "Learning is on.";
    });
  const text = enabled
    ? "On. When a face is sure, it teaches Kinfolk the voice, and the other way round. History shows each change."
    : "Off. Kinfolk knows only what was enrolled, and what it has learned so far.";
  return section(
    "Learning",
    text,
    button(enabled ? "Turn off" : "Turn on", flip, {
      "aria-label": `Turn ${enabled ? "off" : "on"} learning`,
    }),
  );
}
