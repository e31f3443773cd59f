// The frame round every view: navigation, the daemon's state, and what to say when cut off.

import { h, render } from "./dom.js";
import { command, empty, notice } from "./parts/blocks.js";
import { icon } from "./parts/icons.js";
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
  const { now, failure } = state;
  if (failure?.isCutOff) return h(".status", h("span.dot"), "Not connected");
  if (!now) return null;
  if (!now.running) return h(".status", h("span.dot"), "Not running");
  if (now.paused) return h(".status", h("span.dot.wait"), "Paused");
  return h(".status", h("span.dot.good"), now.learning ? "Running and learning" : "Running");
}

function page() {
  const { failure, data, view } = state;
  if (failure?.isCutOff) {
    const advice = "Start it again, and open the new address that it prints.";
    return empty("unplugged", "This page has been closed", advice, command("kinfolk ui"));
  }
  return [
    failure && notice("bad", failure.message),
    data ? view.draw(data) : !failure && h(".loading", { role: "status" }, "Loading…"),
  ];
}

changes.addEventListener("change", draw);
addEventListener("hashchange", () => {
  route();
  scrollTo(0, 0);
  focusMain();
});
route();
