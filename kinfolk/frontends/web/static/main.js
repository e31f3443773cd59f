// The frame round every view: navigation, the daemon's state, and what to say when cut off.

import { h, render } from "./dom.js";
import { overall, troubles } from "./health.js";
import { command, empty, notice } from "./parts/blocks.js";
import { icon } from "./parts/icons.js";
import "./repeats.js";
import { changes, show, state } from "./state.js";
import * as history from "./views/history.js";
import * as now from "./views/now.js";
import * as people from "./views/people.js";
import * as person from "./views/person.js";
import * as questions from "./views/questions.js";

const TABS = { now, people, history, questions };
const app = document.getElementById("app");

function route() {
  const [tab, parameter] = location.hash.slice(1).split("/");
  const view = Object.hasOwn(TABS, tab) ? TABS[tab] : now;
  document.querySelector("dialog")?.close();
  show(view === people && parameter ? person : view, parameter);
}

function draw() {
  const hadFocus = app.contains(document.activeElement);
  // A name in the title would end up in the browser's history, which `forget` cannot reach.
  document.title = `${state.view.title} · Kinfolk`;
  render(app, sidebar(), h("main", { tabindex: -1 }, h(".page", { key: location.hash }, page())));
  if (hadFocus && !app.contains(document.activeElement)) focusMain();
}

const focusMain = () => app.querySelector("main").focus({ preventScroll: true });

function sidebar() {
  return h(
    "header.sidebar",
    h("button.skip.button", { onclick: focusMain }, "Skip to content"),
    h(".brand", h("img", { src: "logo.svg", alt: "" }), "Kinfolk"),
    h("nav", { "aria-label": "Views" }, Object.entries(TABS).map(tab)),
    status(),
  );
}

function tab([name, view]) {
  const waiting = (view === questions && state.now?.questions.length) || null;
  return h(
    "a",
    { href: `#${name}`, "aria-current": state.view.title === view.title ? "page" : null },
    icon(name),
    h("span", view.title),
    waiting && h("span.count", waiting, h("span.unseen", " waiting")),
  );
}

function status() {
  const [tone, words] = overall(state);
  return h(".status", h("span.dot", { class: tone }), words);
}

function page() {
  const { now, fresh, failure, loadFailure, data, view } = state;
  const cause = failure ?? loadFailure;
  if (failure?.isCutOff) {
    const advice = "Start it again, and open the new address that it prints.";
    return empty("unplugged", "This page has been closed", advice, command("kinfolk ui"));
  }
  return [
    cause && notice("bad", cause.message),
    fresh && ["bad", "wait"].map((tone) => warning(tone, troubles(now))),
    data ? view.draw(data) : !cause && h(".loading", { role: "status" }, "Loading…"),
  ];
}

/** One notice holds all that is equally grave, since a network that fails takes every room along. */
function warning(tone, all) {
  const lines = all
    .filter((trouble) => trouble.tone === tone)
    .map(({ text }) => h("span.line", text));
  return lines.length > 0 && notice(tone, lines);
}

changes.addEventListener("change", draw);
addEventListener("hashchange", () => {
  route();
  scrollTo(0, 0);
  focusMain();
});
route();
