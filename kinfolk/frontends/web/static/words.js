// Numbers and times as a household would say them.

const DAY_S = 86_400;
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const conjunction = new Intl.ListFormat("en-GB");
const format = (at, options) => new Date(at * 1000).toLocaleString(undefined, options);

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (fraction) => `${Math.round(fraction * 100)}%`;
export const megabytes = (bytes) => `${Math.ceil(bytes / 1e6)} MB`;
export const list = (items) => conjunction.format(items);
/** Keeps a name that is written from right to left from reordering the words beside it. */
export const isolated = (name) => `\u2068${name}\u2069`;
/** Whether two names are one to Kinfolk, near enough for a hint. */
export const isSame = (one, other) => one.trim().toLowerCase() === other.trim().toLowerCase();
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const clock = (at) => format(at, { hour: "numeric", minute: "2-digit" });
export const shortDate = (at) => format(at, { day: "numeric", month: "short" });
export const dateAndTime = (at) => format(at, { dateStyle: "medium", timeStyle: "short" });

export function samples({ faces, voices }) {
  const parts = [faces && count(faces, "face"), voices && count(voices, "voice clip")];
  return list(parts.filter(Boolean)) || "no samples";
}

/** "just now", "5 minutes ago", "in 8 days". */
export function fromNow(at) {
  const seconds = at - Date.now() / 1000;
  for (const [unit, length] of Object.entries({ day: DAY_S, hour: 3600, minute: 60 })) {
    if (Math.abs(seconds) >= length) return relative.format(Math.round(seconds / length), unit);
  }
  return seconds > 5 ? "within a minute" : "just now";
}

export function day(at) {
  const midnight = (date) => date.setHours(0, 0, 0, 0) / 1000;
  const days = Math.round((midnight(new Date(at * 1000)) - midnight(new Date())) / DAY_S);
  return days >= -1 ? capital(relative.format(days, "day")) : format(at, { dateStyle: "full" });
}
