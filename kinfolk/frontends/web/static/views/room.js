// Adding or changing a room. A stored address never reaches the page: it is kept, or typed afresh.

import { call } from "../api.js";
import { h } from "../dom.js";
import { back, button, empty, heading, named, notice } from "../parts/blocks.js";
import { ask } from "../parts/dialog.js";
import { fieldsOf, numberOrNull, PASSWORD, PORT, submitting, textOrNull } from "../parts/forms.js";
import { toast } from "../parts/toast.js";
import { redraw, reload, state } from "../state.js";
import { isSame } from "../words.js";
import { Trial } from "./trial.js";
import {
  freePort,
  voiceChange,
  voiceDraft,
  voiceFields,
  withoutRoom,
  wyomingAdvice,
} from "./voice.js";
import { lacksRoom, setUpStep } from "./welcome.js";

export const title = "Settings";
export const isForm = true;

/** What a sensor may be, besides a device of this machine. No device's name begins with a space. */
const [KEPT, NETWORK, BY_CAMERA, NONE] = [" kept", " network", " camera", " none"];
const SENSOR_KEYS = /^(camera|microphone)/;
const PATHS = {
  "Amcrest, Dahua": "/cam/realmonitor?channel=1&subtype=0",
  Hikvision: "/Streaming/Channels/101",
  Reolink: "/h264Preview_01_main",
  Tapo: "/stream1",
  "Frigate, go2rtc": ":8554/NAME",
};
const RENAMING =
  "Home Assistant gets new entities for the new name, and loses the old ones. Automations that " +
  "use them must be changed. People, ignored regions and found screens stay.";

let visit;

export function enter() {
  const mine = (visit = { devices: { camera: {}, microphone: {} } });
  call("trials.devices").then(
    (devices) => {
      mine.devices = devices;
      redraw();
    },
    () => {}, // The page's own polling says what is wrong.
  );
}

export const leave = () => visit.trial?.cancel();

/** A room goes by its place in the list, because its name may be a person's. */
export const load = (people, place) => ({ place });

function draftOf(room, settings) {
  const sound = room?.camera_sound ? BY_CAMERA : room?.microphone ? KEPT : NONE;
  return {
    name: "",
    rotate: 0,
    ...room,
    ...voiceDraft(settings),
    camera: room ? (room.camera ? KEPT : NONE) : NETWORK,
    microphone: room ? sound : BY_CAMERA,
    satellite: Boolean(room?.wyoming_port),
    wyoming_port: room?.wyoming_port ?? freePort(settings),
  };
}

export function draw({ place }) {
  const { settings } = state.now;
  if (!visit.draft) {
    visit.room = place && settings.rooms[Number(place) - 1];
    if (place && !visit.room) {
      return [back("#settings", title), empty("now", "No such room", "It may have been removed.")];
    }
    visit.draft = draftOf(visit.room, settings);
  }
  const { room, draft, trial, failure, isSaving } = visit;
  const fields = fieldsOf(draft, changed);
  const isRenamed = room && !isSame(draft.name, room.name);
  return [
    room ? back("#settings", title) : setUpStep(1, "#settings", title),
    heading(room ? named(room.name) : "Add a room", "Where Kinfolk looks and listens."),
    h(
      "form.card.padded.form",
      { onsubmit: submitting(() => (mustTry() ? tryOut() : save())) },
      fields.text("name", "Name of the room", {
        required: true,
        maxlength: 100,
        pattern: ".*\\S.*",
        placeholder: "Kitchen",
        autocapitalize: "sentences",
      }),
      isRenamed && notice("wait", RENAMING),
      sensorFields(fields, "camera", "Camera", { value: NETWORK, label: "A network camera" }),
      h(
        "details",
        { open: Boolean(room) || draft.camera !== NETWORK },
        h("summary", "Microphone, satellite and more"),
        h(".form", moreFields(fields, settings)),
      ),
      h(".trial", trial?.draw({ rotate: draft.rotate, turn, byCamera: byCamera() })),
      failure && notice("bad", failure.message),
      h(
        ".actions.closing",
        buttons(),
        room && !isSaving && button("Remove", remove, { look: "wary" }),
      ),
    ),
  ];
}

function changed(key) {
  const { draft } = visit;
  if (key === "camera" && draft.camera === NETWORK && draft.microphone === NONE) {
    draft.microphone = BY_CAMERA;
  }
  if (SENSOR_KEYS.test(key)) {
    visit.trial?.cancel();
    visit.trial = null;
  }
  visit.failure = null;
  redraw();
}

function turn() {
  visit.draft.rotate = (visit.draft.rotate + 90) % 360;
  redraw();
}

function sensorFields(fields, sensor, legend, network, ...more) {
  const { room, draft, devices } = visit;
  const stored = !(sensor === "microphone" && room?.camera_sound) && room?.[sensor];
  const local = Object.entries(devices[sensor]).filter(([source]) => source !== stored);
  const present = stored === "default" ? "Whichever Kinfolk’s machine has" : stored;
  const options = [
    stored && { value: KEPT, label: `The present ${sensor}`, help: present },
    ...more,
    network,
    ...local.map(([value, label]) => ({ value, label, help: "On Kinfolk’s machine" })),
    { value: NONE, label: `No ${sensor}` },
  ].filter(Boolean);
  if (!options.some(({ value }) => value === draft[sensor])) draft[sensor] = NONE;
  return [
    fields.choice(sensor, legend, options),
    draft[sensor] === NETWORK && [
      fields.text(`${sensor}_address`, `The ${sensor}’s address`, {
        required: sensor === "camera",
        inputmode: "url",
        placeholder: "rtsp://192.168.1.20/stream1",
      }),
      h(
        ".side-by-side",
        fields.text(`${sensor}_user`, "User, if any"),
        fields.text(`${sensor}_password`, "Password", PASSWORD),
      ),
      sensor === "camera" && addressHelp(),
    ],
  ];
}

function addressHelp() {
  return h(
    "details",
    h("summary", "Where do I find the address?"),
    h(
      ".form",
      h(
        "small",
        "Switch on RTSP in the camera’s own app, which also shows its IP address and sets its " +
          "user and password. Write rtsp://, then that IP address, then the ending for its make. " +
          "These are the usual ones:",
      ),
      h(
        "dl.endings",
        Object.entries(PATHS).map(([make, path]) => [h("dt", make), h("dd", path)]),
      ),
    ),
  );
}

function moreFields(fields, settings) {
  const { draft, room } = visit;
  const isStream =
    draft.camera === NETWORK || (draft.camera === KEPT && room.camera.includes("://"));
  const own = isStream && { value: BY_CAMERA, label: "The camera’s own sound" };
  return [
    sensorFields(
      fields,
      "microphone",
      "Microphone",
      { value: NETWORK, label: "A network microphone" },
      own,
    ),
    fields.check(
      "satellite",
      "It has a voice satellite",
      "Kinfolk tells Home Assistant who gave each command.",
    ),
    draft.satellite && [
      fields.text("wyoming_port", "Port for this room", {
        ...PORT,
        help: wyomingAdvice(settings),
      }),
      voiceFields(fields, settings),
    ],
    fields.text("leave_after_s", "Seconds until somebody unseen has left", {
      type: "number",
      step: "any",
      min: 1,
      placeholder: settings.presence.leave_after_s,
    }),
    fields.text("occupancy_topic", "MQTT topic of an occupancy sensor", {
      placeholder: "zigbee2mqtt/hall radar",
      help: !settings.mqtt.host && "It needs an MQTT broker. Set one first, under Settings.",
    }),
  ];
}

const byCamera = () => visit.draft.microphone === BY_CAMERA;

/** The source to store: undefined keeps the present one, and null is none. */
function sourceOf(sensor) {
  const { draft } = visit;
  const choice = draft[sensor];
  if (choice === KEPT || choice === BY_CAMERA) return undefined;
  if (choice !== NETWORK) return choice === NONE ? null : choice;
  const [typed, user, password] = ["address", "user", "password"].map(
    (key) => draft[`${sensor}_${key}`] ?? "",
  );
  const [, scheme = "rtsp://", rest] = typed.trim().match(/^([a-z]+:\/\/)?(.*)$/is);
  const login =
    user || password ? `${[user.trim(), password].map(encodeURIComponent).join(":")}@` : "";
  // A login in the fields replaces one in a pasted address.
  return scheme + login + (login ? rest.replace(/^[^/]*@/, "") : rest);
}

const isNew = (sensor) => Boolean(sourceOf(sensor));
const hasSensor = () =>
  [visit.draft.camera, visit.draft.microphone].some((choice) => choice !== NONE);
const hasNewSensor = () =>
  isNew("camera") || isNew("microphone") || (byCamera() && !visit.room?.camera_sound);
const mustTry = () => hasNewSensor() && !visit.trial?.works(byCamera());

function buttons() {
  const { trial, isSaving, draft } = visit;
  const what = draft.camera === NONE ? "microphone" : "camera";
  const trying = trial?.isBusy ? "Trying…" : trial ? "Try again" : `Try the ${what}`;
  const submit = { type: "submit", look: "primary" };
  const busy = { "aria-busy": Boolean(trial?.isBusy) };
  if (mustTry()) {
    return [
      button(trying, null, { ...submit, ...busy }),
      trial && !trial.isBusy && button("Save anyway", save),
    ];
  }
  return [
    button(isSaving ? "Saving…" : "Save the room", null, {
      ...submit,
      "aria-busy": Boolean(isSaving),
    }),
    hasSensor() && button(trying, tryOut, busy),
  ];
}

async function tryOut() {
  if (visit.trial?.isBusy) return;
  const [camera, microphone] = ["camera", "microphone"]
    .map(sourceOf)
    .map((source) => (source === null ? "none" : source));
  const trial = new Trial({ room: visit.room?.name, camera, microphone, camera_sound: byCamera() });
  Object.assign(visit, { trial, failure: null });
  redraw();
  await trial.done;
  if (trial === visit.trial) document.querySelector(".closing")?.scrollIntoView({ block: "end" });
}

/** A first room replaces the one that Kinfolk assumed, unless that works with other sensors. */
function keepsDefaultRoom() {
  const { draft, devices } = visit;
  const takesDevice = Object.keys(devices).some((sensor) => draft[sensor] in devices[sensor]);
  return state.now.settings.default_room && !lacksRoom(state.now) && !takesDevice;
}

async function save() {
  const mine = visit;
  const { draft, room, trial, isSaving } = mine;
  if (isSaving) return;
  const { settings } = state.now;
  const isMute = byCamera() && hasNewSensor() && trial?.isMute;
  const keys = {
    was: room?.name,
    name: draft.name,
    camera: sourceOf("camera"),
    microphone: isMute ? null : sourceOf("microphone"),
    camera_sound: byCamera() && !isMute,
    rotate: draft.rotate || null,
    wyoming_port: draft.satellite ? (numberOrNull(draft.wyoming_port) ?? freePort(settings)) : null,
    leave_after_s: numberOrNull(draft.leave_after_s),
    occupancy_topic: textOrNull(draft.occupancy_topic),
  };
  const wyoming = draft.satellite ? voiceChange(draft, settings) : withoutRoom(room, settings);
  trial?.cancel();
  mine.isSaving = true;
  redraw();
  try {
    if (!room && keepsDefaultRoom())
      await call("settings.change", { room: { was: settings.rooms[0].name } });
    await call("settings.change", { room: keys, wyoming });
    await reload();
    toast(`Saved ${draft.name.trim()}.`);
    if (mine === visit) location.replace(room || state.people.length ? "#settings" : "#enroll");
  } catch (failure) {
    Object.assign(mine, { failure, isSaving: false });
    redraw();
  }
}

function remove() {
  const { room } = visit;
  ask({
    title: ["Remove ", named(room.name), "?"],
    text:
      "Kinfolk stops looking and listening there, and forgets its camera’s address. The room’s " +
      "entities leave Home Assistant. Everybody stays enrolled.",
    verb: "Remove",
    doing: "Removing",
    danger: true,
    async run() {
      const wyoming = withoutRoom(room, state.now.settings);
      await call("settings.change", { remove_room: room.name, wyoming });
      location.replace("#settings");
      return `Removed ${room.name}.`;
    },
  });
}
