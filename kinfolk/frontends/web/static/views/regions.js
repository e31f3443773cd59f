// A room's ignored regions as a list, where each can be reached however small or covered it is.

import { call } from "../api.js";
import { h } from "../dom.js";
import { button, iconButton } from "../parts/blocks.js";
import { act, redraw } from "../state.js";
import { percent } from "../words.js";

/** Each room's drawn regions since the page was opened. A removed one keeps its row and its number. */
const known = new Map();
/** The row that the pointer or the focus is on. */
let pointedAt = null;

/** Return a room's rows: its `regions`, and those that were removed and can be brought back. */
export function regionRows(room, regions) {
  if (!known.has(room)) known.set(room, new Map());
  const rows = known.get(room);
  for (const row of rows.values()) row.removed = true;
  for (const { id, region } of regions.filter((entry) => entry.id)) {
    const number = rows.get(id)?.number ?? rows.size + 1;
    rows.set(id, { key: id, room, id, region, number, removed: false });
  }
  const fixed = regions.filter((entry) => !entry.id);
  return [...fixed.map((entry, key) => ({ ...entry, key })), ...rows.values()];
}

export const isPointedAt = ({ room, key }) => pointedAt?.room === room && pointedAt.key === key;
export const regionName = ({ number }) => (number ? `Region ${number}` : "Set in the settings");

export function regionList(rows) {
  return rows.length > 0 && h("ul.regions", { "aria-label": "Ignored regions" }, rows.map(entry));
}

function entry(row) {
  const { key, room, id, region, number, removed } = row;
  const watch = () =>
    act(async () => {
      await call("cameras.unignore", { room, id });
      return `Region ${number} is watched again.`;
    });
  const bringBack = () =>
    act(async () => {
      await call("cameras.ignore", { room, region });
      return `Faces in region ${number} no longer count.`;
    });
  const [enter, leave] = [() => point(row), () => point(null)];
  const back = { look: "small", "aria-label": `Bring back region ${number}` };
  return h(
    "li",
    { key, class: removed && "removed", onpointerenter: enter, onpointerleave: leave },
    h("p", regionName(row), h("small", removed ? "Watched again" : `Ignored · ${place(region)}`)),
    id &&
      (removed
        ? button("Bring back", bringBack, back)
        : iconButton("cross", `Stop ignoring region ${number}`, watch)),
  );
}

export function point(row) {
  pointedAt = row;
  redraw();
}

export function place([x, y, width, height]) {
  const third = (middle, words) => words[Math.min(Math.floor(middle * 3), 2)];
  const down = third(y + height / 2, ["top ", "", "bottom "]);
  const across = third(x + width / 2, ["left", "middle", "right"]);
  return `${down}${across}, ${percent(width)} × ${percent(height)}`;
}
