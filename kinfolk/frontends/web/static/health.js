// What works and what does not, in words that are true of each room.

import { capital, isolated } from "./words.js";

/** Each state's tone, and how it is said. */
const SENSOR_STATES = {
  working: ["good", "working"],
  behind: ["bad", "behind"],
  starting: ["wait", "starting"],
  unavailable: ["bad", "unavailable"],
  failing: ["bad", "failing"],
  lent: ["wait", "in use elsewhere"],
  ended: ["wait", "played to its end"],
  paused: ["wait", "paused"],
};

export const delivers = ({ state }) => state === "working" || state === "behind";
export const toneOf = (sensor) => SENSOR_STATES[sensor.state][0];
export const stateOf = (sensor) => `${capital(sensor.sensor)} ${SENSOR_STATES[sensor.state][1]}`;

/** The ways in which Kinfolk can notice somebody in a room just now. */
export function senses(room, { sensors, satellites, problems, paused, occupancy_sensors }) {
  const works = (kind) => sensors.some((s) => s.room === room && s.sensor === kind && delivers(s));
  const deaf = problems.some((p) => p.room === room && p.component !== "occupancy");
  const commands = satellites.includes(room) && !paused && !deaf;
  const detects = occupancy_sensors.some((s) => s.room === room && s.reading !== null);
  const [sees, hears] = [works("camera"), works("microphone")];
  return { sees, hears, commands, detects, any: sees || hears || commands || detects };
}

/** What is wrong beyond the sensors, in Kinfolk's own words. */
export const faults = ({ problems }) =>
  problems.map(({ room, text }) => ({
    tone: "bad",
    text: room && !text.includes(room) ? `${isolated(room)}: ${text}` : text,
  }));

/**
 * All that the user should be told at the top of every view. Of a sensor it gives the loss, and
 * leaves the long cause to Now and Status, since a network that fails takes every sensor along.
 */
export function troubles({ running, rooms, sensors, satellites, problems, occupancy_sensors }) {
  if (!running) return [];
  const down = sensors.filter(({ state }) => !["working", "starting", "paused"].includes(state));
  const bare = rooms.filter(
    ({ room }) =>
      !satellites.includes(room) &&
      ![...sensors, ...occupancy_sensors].some((sensor) => sensor.room === room),
  );
  function loss({ sensor, room, state, detail }) {
    if (state === "behind") return detail;
    if (sensor === "camera") return "Nobody is seen there.";
    return satellites.includes(room) ? "Only voice commands are heard." : "Nobody is heard there.";
  }
  return [
    ...faults({ problems }),
    ...down.map((sensor) => ({
      tone: toneOf(sensor),
      text: `${stateOf(sensor)} in ${isolated(sensor.room)}. ${loss(sensor)}`,
    })),
    ...bare.map(({ room }) => ({
      tone: "wait",
      text: `${isolated(room)} has no camera, microphone or voice satellite, so nobody is noticed there.`,
    })),
  ];
}

/** The tone and the words of the header. It is green only when all is well. */
export function overall({ now, fresh, failure }) {
  if (failure?.isCutOff) return ["", "Not connected"];
  if (failure) return ["bad", "Not answering"];
  if (!fresh) return ["", "Checking…"];
  if (!now.running) return ["", "Not running"];
  if (now.paused) return ["wait", "Paused"];
  if (!now.rooms.length) return ["wait", "No room yet"];
  const tones = troubles(now).map(({ tone }) => tone);
  if (tones.length) return [tones.includes("bad") ? "bad" : "wait", "Needs attention"];
  if (now.sensors.some(({ state }) => state !== "working")) return ["wait", "Starting"];
  return ["good", now.learning ? "Running and learning" : "Running"];
}
