// What the page knows of the household, kept up to date by asking again and again.

import { call } from "./api.js";
import { toast } from "./parts/toast.js";

const RUNNING_EVERY_MS = 700;
const STOPPED_EVERY_MS = 2500;

export const state = {
  /** Presence, sensors, regions and questions. Null until the first answer. */
  now: null,
  people: [],
  portraits: {},
  failure: null,
  view: null,
  parameter: null,
  /** What the view's own `load` gave. Null while that is under way. */
  data: null,
};

export const changes = new EventTarget();
export const redraw = () => changes.dispatchEvent(new Event("change"));

let loadedFor = null;
let latest = 0;
let timer;

export function show(view, parameter) {
  Object.assign(state, { view, parameter, data: null });
  redraw();
  return reload();
}

export function reload() {
  loadedFor = null;
  return poll();
}

/** Change something, say how it went, and show the result. */
export async function act(work) {
  try {
    const message = await work();
    if (message) toast(message);
  } catch (failure) {
    toast(failure.message, "bad");
  }
  await reload();
}

async function poll() {
  clearTimeout(timer);
  const turn = ++latest;
  let news;
  try {
    news = await gather(state);
  } catch (failure) {
    news = { failure };
  }
  if (turn !== latest) return;
  Object.assign(state, news);
  loadedFor = news.now?.revision;
  redraw();
  if (document.hidden) return;
  timer = setTimeout(poll, news.now?.running ? RUNNING_EVERY_MS : STOPPED_EVERY_MS);
}

async function gather({ view, parameter }) {
  const now = await call("overview.now");
  if (now.revision === loadedFor) return { now, failure: null };
  const [people, portraits] = await Promise.all(
    ["people.everyone", "overview.portraits"].map((name) => call(name)),
  );
  const data = (await view.load?.(people, parameter)) ?? {};
  return { now, people, portraits, data, failure: null };
}

document.addEventListener("visibilitychange", () => document.hidden || poll());
