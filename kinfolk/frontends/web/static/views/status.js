// Status: how well each room works, and what would help.

import { call } from "../api.js";
import { h } from "../dom.js";
import { stateOf } from "../health.js";
import { heading, named, notice } from "../parts/blocks.js";
import { redraw, state } from "../state.js";
import { capital, count, percent } from "../words.js";

export const title = "Status";

const REFRESH_EVERY_MS = 2000;
const TONES = { working: "good", failing: "bad", starting: "wait", paused: "wait" };
const PEERS = { broker: "MQTT broker", recogniser: "Speech-to-text service" };
/** The top of every view tells of these already, as it does of all that is failing. */
const TOLD_ABOVE = ["camera", "microphone", "no_sensor"];

let timer;

export async function load() {
  const data = { report: await call("status.report") };
  refreshLater(data);
  return data;
}

function refreshLater(data) {
  clearTimeout(timer);
  timer = setTimeout(async () => {
    if (state.view.title !== title) return;
    refreshLater(data);
    if (!state.fresh) return;
    data.report = await call("status.report").catch(() => null);
    redraw();
  }, REFRESH_EVERY_MS);
}

export function draw({ report }) {
  if (!report || state.failure) return heading(title, "How it is doing is not known just now.");
  const advice = report.advice.filter((a) => !a.failing && !TOLD_ABOVE.includes(a.topic));
  const tips = (room) => advice.filter((a) => a.room === room).map((a) => notice("wait", a.text));
  const peers = Object.keys(PEERS).filter((peer) => report[peer]);
  return [
    heading(title, summary(report)),
    tips(null),
    h(
      ".reports",
      report.rooms.map((room) => card(room.room, room.health, facts(room), tips(room.room))),
      peers.map((peer) => card(PEERS[peer], report[peer].health, h("p", report[peer].detail))),
    ),
  ];
}

function summary({ running, paused, failing, advice }) {
  if (!running) return "Kinfolk is not running.";
  if (failing) return "Something is failing.";
  if (paused) return "Paused. The figures are from before.";
  return advice.length ? "Nothing is failing, but it could work better." : "Nothing is wrong.";
}

function card(name, health, ...contents) {
  const badge = h("span.badge", { class: TONES[health] }, capital(health));
  const props = { key: name, "aria-label": name };
  return h("section.report.card", props, h("header", h("h2", named(name)), badge), contents);
}

function facts({ health, sensors, satellite, camera, faces, people, speech, commands, uncounted }) {
  const has = (kind) => sensors.some(({ sensor }) => sensor === kind);
  const down = sensors.filter((sensor) => sensor.state !== "working");
  const seen = [
    camera.width_px && ["Picture", picture(camera)],
    camera.frames_per_s !== null && ["Frame rate", frameRate(camera)],
    ["Faces", faces.views ? `${faces.width_px} px wide` : "None seen yet"],
    ["People named", share(people.named, people.views, "view")],
  ];
  const rows = [
    ...down.map((sensor) => [stateOf(sensor), sensor.detail]),
    ...(has("camera") ? seen : []),
    has("microphone") && ["Speech named", share(speech.named, speech.heard, "utterance")],
    satellite &&
      health !== "stopped" && ["Commands named", share(commands.named, commands.heard, "command")],
    ...uncounted.map(({ reason, width_px }) => [
      "Not counted",
      `${capital(reason)}.${width_px ? ` It is ${width_px} px wide.` : ""}`,
    ]),
  ].filter(Boolean);
  const cells = rows.map(([term, words]) => [h("dt", term), h("dd", words)]);
  return rows.length > 0 && h("dl", cells);
}

const picture = ({ width_px, height_px, dark }) =>
  `${width_px} × ${height_px}${dark ? ", dark" : ""}`;
const frameRate = ({ frames_per_s: rate, resting }) =>
  `${Math.round(rate) || rate} a second${resting ? " (more when they are needed)" : ""}`;
const share = (part, whole, noun) =>
  whole ? `${percent(part)} of ${count(whole, noun)}` : "Nothing to count yet";
