// The screens that were found in a room: outlines on its picture, and a list that corrects them.

import { call } from "../api.js";
import { h } from "../dom.js";
import { button } from "../parts/blocks.js";
import { act } from "../state.js";
import { isPointedAt, place, point } from "./regions.js";

/** The ids of each room's screens since the page was opened, so that each keeps its number. */
const known = new Map();

function rowsOf(screens) {
  const rows = screens.map((screen) => {
    if (!known.has(screen.room)) known.set(screen.room, []);
    const ids = known.get(screen.room);
    if (!ids.includes(screen.id)) ids.push(screen.id);
    return { ...screen, key: `screen ${screen.id}`, number: ids.indexOf(screen.id) + 1 };
  });
  return rows.sort((a, b) => a.number - b.number);
}

/** A place that is no screen is outlined only while its row is pointed at. */
export function screenMarks(screens) {
  return rowsOf(screens)
    .filter((row) => !row.dismissed || isPointedAt(row))
    .map(mark);
}

export function screenList(screens) {
  const rows = rowsOf(screens);
  return rows.length > 0 && h("ul.regions", { "aria-label": "Found screens" }, rows.map(entry));
}

function mark(row) {
  const { key, corners, region, number, dismissed } = row;
  const [x, y, width, height] = region.map((fraction) => fraction * 100);
  const looks = [dismissed && "dismissed", isPointedAt(row) && "pointed"];
  const middle = { left: `${x + width / 2}%`, top: `${y + height / 2}%` };
  return h(
    ".found-screen",
    { key, class: looks.filter(Boolean).join(" ") },
    h(
      "svg",
      { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true },
      h("path", { d: `M${corners.join(" ")}Z` }),
    ),
    h("span", { style: middle }, dismissed ? "Not a screen" : `Screen ${number}`),
  );
}

function entry(row) {
  const { key, room, id, region, number, dismissed } = row;
  const [label, operation, done] = dismissed
    ? ["It is a screen", "cameras.take_back_screen", "A screen there is ignored again."]
    : ["Not a screen", "cameras.dismiss_screen", "People count there again."];
  const correct = () =>
    act(async () => {
      await call(operation, { room, id });
      return done;
    });
  const [enter, leave] = [() => point(row), () => point(null)];
  const state = dismissed ? "Not a screen" : "Found and ignored";
  return h(
    "li",
    { key, class: dismissed && "removed", onpointerenter: enter, onpointerleave: leave },
    h("p", `Screen ${number}`, h("small", `${state} · ${place(region)}`)),
    button(label, correct, { look: "small", "aria-label": `${label}: screen ${number}` }),
  );
}
