// The frame round every view: navigation, the daemon's state, and what to say when cut off.

import { h, render } from "./dom.js";
import { faults, overall, troubles } from "./health.js";
import { command, empty, notice } from "./parts/blocks.js";
import { icon } from "./parts/icons.js";
import "./repeats.js";
import { changes, show, state } from "./state.js";
import * as enroll from "./views/enroll.js";
import * as history from "./views/history.js";
import * as now from "./views/now.js";
import * as people from "./views/people.js";
import * as person from "./views/person.js";
import * as questions from "./views/questions.js";
import * as room from "./views/room.js";
import * as settings from "./views/settings.js";
import * as status from "./views/status.js";
import { isUntouched } from "./views/welcome.js";

const TABS = { now, people, history, questions, settings };
const VIEWS = { ...TABS, enroll, room, status };
const RETRYING =
  "Kinfolk may be restarting, or this device may be off the network. " +
  "The page carries on by itself as soon as it can.";
const app = document.getElementById("app");

function route() {
  const [tab, parameter] = location.hash.slice(1).split("/");
  const view = Object.hasOwn(VIEWS, tab) ? VIEWS[tab] : now;
  document.querySelector("dialog")?.close();
  show(view === people && parameter ? person : view, parameter);
}

function draw() {
  const hadFocus = app.contains(document.activeElement);
  // A name in the title would end up in the browser's history, which `forget` cannot reach.
  document.title = `${state.view.title} · Kinfolk`;
  const isFilled = Boolean(state.view.fillsScreen?.()) && !isShutOut();
  const content = h(
    ".page",
    { key: location.hash },
    isFilled ? state.view.draw(state.data) : page(),
  );
  app.classList.toggle("filled", isFilled);
  render(app, !isFilled && sidebar(), h("main", { tabindex: -1 }, content));
  if (hadFocus && !app.contains(document.activeElement)) focusMain();
}

const isShutOut = () => state.failure?.status === 403;
const focusMain = () => app.querySelector("main").focus({ preventScroll: true });

function sidebar() {
  return h(
    "header.sidebar",
    h("button.skip.button", { onclick: focusMain }, "Skip to content"),
    h(".brand", h("img", { src: "logo.svg", alt: "" }), "Kinfolk"),
    h("nav", { "aria-label": "Views" }, Object.entries(TABS).map(tab)),
    health(),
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

function health() {
  const [tone, words] = state.fresh && isUntouched() ? ["", "Not set up"] : overall(state);
  return h("a.status", { href: "#status" }, h("span.dot", { class: tone }), words, icon("forward"));
}

function page() {
  const { now, fresh, failure, loadFailure, data, view } = state;
  const cause = failure ?? loadFailure;
  if (isShutOut()) return empty("unplugged", "This page has been closed", failure.message);
  if (state.isTurnedOff) {
    const text = "To turn it on again, run this on Kinfolk’s machine. Paired devices stay paired.";
    return empty("unplugged", "The page is off the network", text, command("kinfolk ui --pair"));
  }
  // A form outlasts a lost connection, which a phone has whenever its camera or its lock comes up.
  if (failure?.isCutOff && !(view.isForm && data)) {
    return empty("unplugged", "Kinfolk cannot be reached", RETRYING);
  }
  return [
    cause && notice("bad", cause.message),
    fresh && !view.isForm && ["bad", "wait"].map((tone) => warning(tone, toBeTold(now))),
    data ? view.draw(data) : !cause && h(".loading", { role: "status" }, "Loading…"),
  ];
}

const toBeTold = (now) => (isUntouched() ? faults(now) : troubles(now));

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
