// What the page knows of the household, kept up to date by asking again and again.

import { call, Failure } from "./api.js";
import { toast } from "./parts/toast.js";

/** Often enough to show a sentence of two seconds while it is spoken. */
const WATCHING_EVERY_MS = 250;
const RUNNING_EVERY_MS = 700;
const STOPPED_EVERY_MS = 2500;
const ANSWER_WITHIN_MS = 3000;
/** A request that was under way when the network changed may never be answered. */
const GIVE_UP_AFTER_MS = 30_000;
const SILENCE = new Failure(
  "Kinfolk does not answer, so this page may be out of date. If this lasts, restart Kinfolk.",
  503,
  "UnresponsiveError",
);

export const state = {
  /** Presence, sensors, regions, screens and questions. Null until the first answer. */
  now: null,
  /** Whether `now` is true of this moment. Without that, nothing may be shown as live. */
  fresh: false,
  /** Why `now` could not be had. */
  failure: null,
  /** The user has taken this very page off the network, and it has not answered since. */
  isTurnedOff: false,
  /** The ids of the questions that the user has begun to answer. */
  answering: new Set(),
  people: [],
  portraits: {},
  view: null,
  parameter: null,
  /** What the view's own `load` gave. Null while that is under way. */
  data: null,
  loadFailure: null,
};

export const changes = new EventTarget();
export const redraw = () => changes.dispatchEvent(new Event("change"));

/** The latest load: the store's revision that it is for, its promise, and whether that is pending. */
let loading = null;
let latest = 0;
let timer;

export function show(view, parameter) {
  state.view?.leave?.();
  view.enter?.();
  Object.assign(state, { view, parameter, data: null, loadFailure: null });
  redraw();
  return reload();
}

export async function reload() {
  loading = null;
  await poll();
  await loading?.done;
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
  const learn = (news) => {
    Object.assign(state, news, { fresh: !news.failure && !document.hidden });
    redraw();
  };
  timer = setTimeout(() => learn({ failure: SILENCE }), ANSWER_WITHIN_MS);
  const asked = { answering: [...state.answering] };
  const news = await call("overview.now", asked, AbortSignal.timeout(GIVE_UP_AFTER_MS)).then(
    (now) => ({ now, failure: null, isTurnedOff: false }),
    (failure) => ({ failure: failure.kind === SILENCE.kind ? SILENCE : failure }),
  );
  if (turn !== latest) return;
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(poll, interval(news.now));
  const isDue = news.now && !loading?.busy && news.now.revision !== loading?.revision;
  if (isDue) load(news.now.revision);
  learn(news);
}

function interval(now) {
  if (!now?.running) return STOPPED_EVERY_MS;
  return state.view.isLive ? WATCHING_EVERY_MS : RUNNING_EVERY_MS;
}

/** This can wait behind a refit, so the polling goes on beside it. */
function load(revision) {
  const mine = (loading = { revision, busy: true });
  mine.done = gather(state)
    .catch((loadFailure) => ({ loadFailure }))
    .then((news) => {
      mine.busy = false;
      if (mine !== loading) return;
      if (news.loadFailure) loading = null;
      Object.assign(state, news);
      redraw();
    });
}

async function gather({ view, parameter }) {
  const [people, portraits] = await Promise.all(
    ["people.everyone", "overview.portraits"].map((name) => call(name)),
  );
  const data = (await view.load?.(people, parameter)) ?? {};
  return { people, portraits, data, loadFailure: null };
}

document.addEventListener("visibilitychange", () => {
  state.fresh = false;
  redraw();
  if (!document.hidden) poll();
});
