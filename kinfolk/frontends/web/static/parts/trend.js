// A chart of how confidently a person was recognised, day by day.

import { h } from "../dom.js";
import { capital, percent, shortDate } from "../words.js";

const TICKS = [0, 0.5, 1];

export function trend(days) {
  if (!days.length) {
    return h("p.muted", "Nothing to show yet. This fills in, day by day, while Kinfolk runs.");
  }
  const dated = days.map((day) => ({ ...day, at: new Date(`${day.day}T12:00`) / 1000 }));
  const [first, last] = [dated[0].at, dated.at(-1).at];
  const lowest = Math.min(0.8, ...days.map((day) => Math.floor(day.confidence * 5) / 5));
  const x = (day) => (last > first ? (100 * (day.at - first)) / (last - first) : 50);
  const y = (day) => (100 * (1 - day.confidence)) / (1 - lowest);
  const series = ["face", "voice"]
    .map((modality) => ({ modality, points: dated.filter((day) => day.modality === modality) }))
    .filter(({ points }) => points.length);

  const lines = series.map(({ modality, points }) => {
    const spots = points.map((day) => `${x(day)} ${y(day)}`);
    return [
      h("path.line", { class: modality, d: `M${spots.join("L")}` }),
      h("path.spot", { class: modality, d: `M${spots.at(-1)}h0` }),
    ];
  });
  const grid = h("path.grid", { d: TICKS.map((tick) => `M0 ${100 * tick}H100`).join("") });
  return h(
    "figure.trend",
    h("figcaption", series.map(summary)),
    h(
      ".plot",
      { "aria-hidden": true },
      h(
        ".levels",
        TICKS.map((tick) => h("span", percent(1 - tick * (1 - lowest)))),
      ),
      h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, grid, lines),
      h(
        ".dates",
        [...new Set([first, last])].map((at) => h("span", shortDate(at))),
      ),
    ),
  );
}

function summary({ modality, points }) {
  const [first, last] = [points[0], points.at(-1)];
  const since = `from ${percent(first.confidence)} on ${shortDate(first.at)}`;
  return h(
    "div",
    h("span.legend", { class: modality }, capital(modality)),
    h("strong", percent(last.confidence)),
    h("small", first === last ? `on ${shortDate(last.at)}` : since),
  );
}
