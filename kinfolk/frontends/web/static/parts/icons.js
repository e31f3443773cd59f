// Line drawings on a grid of 24.

import { h } from "../dom.js";

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const RING = circle(12, 12, 9);

const PATHS = {
  now: "M4 10.5 12 4l8 6.5V19a1 1 0 0 1-1 1h-4.5v-5.5h-5V20H5a1 1 0 0 1-1-1z",
  people: `${circle(9, 8.5, 3.5)}M3 20a6 5.5 0 0 1 12 0M15.5 5.3a3.5 3.5 0 0 1 0 6.4M18 15.3a5.5 5.5 0 0 1 3 4.7`,
  history: `${RING}M12 7.5V12l3 2`,
  questions: `${RING}M9.5 9.7a2.5 2.5 0 1 1 3.7 2.2c-.8.5-1.2 1-1.2 1.7M12 16.7v.1`,
  person: `${circle(12, 8.5, 3.8)}M5 20a7 5.5 0 0 1 14 0`,
  camera:
    "M5 6h8a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V8a2 2 0 0 1 2-2zM15 10.5l6-3v9l-6-3",
  microphone: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM6 11a6 6 0 0 0 12 0M12 17v4",
  pause: "M9 6v12M15 6v12",
  play: "M8 5.5v13l10.5-6.5z",
  plus: "M12 5v14M5 12h14",
  check: "M5 12.5l4.5 4.5L19 7.5",
  cross: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  back: "M14.5 6l-6 6 6 6",
  forward: "M9.5 6l6 6-6 6",
  turn: "M19.5 4.5V9H15M19.2 9A7.8 7.8 0 1 0 19.5 14",
  settings: `M4 7.5h9M18 7.5h2M4 16.5h2M11 16.5h9${circle(15.5, 7.5, 2.5)}${circle(8.5, 16.5, 2.5)}`,
  undo: "M8.5 5 4 9.5 8.5 14M4 9.5h10.5a5 5 0 0 1 0 10H10",
  edit: "M4 20l1-4.5L16 4.5l3.5 3.5-11 11zM13.5 7l3.5 3.5",
  bin: "M4.5 7h15M9.5 7V4h5v3M6.5 7l1 13h9l1-13",
  region: "M4 8V4h4M16 4h4v4M20 16v4h-4M8 20H4v-4M9 15l6-6",
  flag: "M6 20.5V4.5h12l-3 4.25L18 13H6",
  keep: "M7 4h10v16l-5-3.5L7 20z",
  spark:
    "M12 3.5c.7 5 3.5 7.8 8.5 8.5-5 .7-7.8 3.5-8.5 8.5-.7-5-3.5-7.8-8.5-8.5 5-.7 7.8-3.5 8.5-8.5z",
  swap: "M4 8.5h15M15.5 5 19 8.5 15.5 12M20 15.5H5M8.5 12 5 15.5 8.5 19",
  more: `${circle(5.5, 12, 0.8)}${circle(12, 12, 0.8)}${circle(18.5, 12, 0.8)}`,
  alert: `${RING}M12 7.5v5.5M12 16.4v.1`,
  upload: "M12 15V4.5M7.5 9 12 4.5 16.5 9M4.5 15v4.5h15V15",
  unplugged: "M12 3.5V11M7 6.5a7.5 7.5 0 1 0 10 0",
};

export function icon(name) {
  const props = { viewBox: "0 0 24 24", "aria-hidden": true };
  return h("svg.icon", props, h("path", { d: PATHS[name] }));
}
