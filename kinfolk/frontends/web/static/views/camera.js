// A room's live picture, with its found screens, its ignored regions and the drawing of a new one.

import { call } from "../api.js";
import { h } from "../dom.js";
import { button } from "../parts/blocks.js";
import { icon } from "../parts/icons.js";
import { placement } from "../parts/live-picture.js";
import { act, redraw } from "../state.js";
import { isPointedAt, regionList, regionName, regionRows } from "./regions.js";
import { screenList, screenMarks } from "./screens.js";

const FIRST_DRAFT = [0.35, 0.35, 0.3, 0.3];
const KEY_STEP = 0.02;
const LEAST_SIDE = 0.02;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** The region that is being drawn: its room, its fractions, and where a drag began. */
let draft = null;
addEventListener("hashchange", () => (draft = null));

/** `trouble` says why there is no picture, or is null. */
export function camera(room, trouble, regions, screens) {
  const rows = regionRows(room, regions);
  if (trouble) {
    return h(
      ".camera",
      h(".screen", h(".no-picture", icon("camera"), trouble)),
      null,
      screenList(screens),
      regionList(rows),
    );
  }
  const marks = rows.filter((row) => !row.removed).map(mark);
  const drawing = draft?.room === room;
  return h(
    ".camera",
    h(
      ".screen",
      h(
        ".picture",
        h("live-picture", { room }),
        screenMarks(screens),
        marks,
        drawing && sketchpad(),
      ),
    ),
    drawing
      ? h(
          ".camera-bar",
          h(
            "p",
            { id: "drawing-help" },
            "Drag over it. Or move with the arrows, resize with Shift.",
          ),
          button("Cancel", cancel, { look: "small" }),
          button("Ignore it", save, { look: "small primary", key: "draw" }),
        )
      : h(
          ".camera-bar",
          h("p", "A mirror, or a screen that was missed?"),
          button("Ignore a region", (event) => begin(room, event.target), {
            symbol: "region",
            look: "small",
            key: "draw",
          }),
        ),
    screenList(screens),
    regionList(rows),
  );
}

function mark(row) {
  const props = {
    key: row.key,
    class: isPointedAt(row) && "pointed",
    style: placement(row.region),
  };
  return h(".region", props, h("span", regionName(row)));
}

function sketchpad() {
  const props = {
    tabindex: 0,
    role: "application",
    "aria-label": "The region to ignore",
    "aria-describedby": "drawing-help",
    onpointerdown(event) {
      event.currentTarget.setPointerCapture(event.pointerId);
      draft.corner = pointOf(event);
    },
    onpointermove(event) {
      if (!draft.corner || !event.buttons) return;
      const [[x0, y0], [x1, y1]] = [draft.corner, pointOf(event)];
      reshape(Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0));
    },
    onpointerup: () => (draft.corner = null),
    onkeydown,
  };
  return h(".sketchpad", props, h(".region.draft", { style: placement(draft.region) }));
}

function onkeydown(event) {
  if (event.key === "Escape") cancel();
  else if (event.key === "Enter") save();
  else if (event.key in ARROWS) {
    const [x, y, width, height] = draft.region;
    const [dx, dy] = ARROWS[event.key].map((sign) => sign * KEY_STEP);
    if (event.shiftKey) reshape(x, y, width + dx, height + dy);
    else reshape(x + dx, y + dy, width, height);
  } else return;
  event.preventDefault();
}

const rounded = (fraction) => Number(fraction.toFixed(3));
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function pointOf({ currentTarget, clientX, clientY }) {
  const { left, top, width, height } = currentTarget.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((part) => clamp(part, 0, 1));
}

function reshape(x, y, ...size) {
  // The size is rounded before the corner, or the two could round up together past the edge.
  const [width, height] = size.map((side) => rounded(clamp(side, LEAST_SIDE, 1)));
  draft.region = [clamp(x, 0, 1 - width), clamp(y, 0, 1 - height), width, height].map(rounded);
  redraw();
}

function begin(room, opener) {
  draft = { room, region: FIRST_DRAFT, corner: null, opener: opener.closest("button") };
  redraw();
  document.querySelector(".sketchpad").focus();
}

function cancel() {
  draft.opener.focus();
  draft = null;
  redraw();
}

function save() {
  const { room, region } = draft;
  cancel();
  act(async () => {
    await call("cameras.ignore", { room, region });
    return "Faces in that region no longer count.";
  });
}
