// The first visit: three steps, from an empty home to a name on Now.

import { h } from "../dom.js";
import { back, named } from "../parts/blocks.js";
import { icon } from "../parts/icons.js";
import { state } from "../state.js";

/** The room that Kinfolk assumes counts only if this machine has a sensor for it. */
export function lacksRoom({ settings, sensors, running, paused }) {
  if (!settings.default_room) return !settings.rooms.length;
  return running && !paused && sensors.every(({ state }) => state === "unavailable");
}

/** Then the sensors that Kinfolk only assumed are no fault. */
export const isUntouched = () =>
  Boolean(state.data) && !state.people.length && lacksRoom(state.now);

export function welcome() {
  const needsRoom = lacksRoom(state.now);
  const [first] = state.now.settings.rooms;
  const step = (number, isDone, name, text) =>
    h(
      "li",
      { class: isDone && "good" },
      h("span.emblem", isDone ? icon("check") : number),
      h(".who", h("strong", name), h("small", text)),
    );
  const room = needsRoom
    ? "Tell Kinfolk where its camera is, and try it."
    : [named(first.name), " is set up."];
  return h(
    "section.card.padded.form.welcome",
    h(
      "div",
      h("h2", "Welcome to Kinfolk"),
      h("p.muted", "Nobody is enrolled yet. It takes a few minutes."),
    ),
    h(
      "ol",
      step(1, !needsRoom, "Add a room", room),
      step(2, false, "Enroll a person", "A minute in front of the camera, reading aloud."),
      step(3, false, "See who is here", "Faces and voices stay on Kinfolk’s own machine."),
    ),
    h(
      ".actions",
      needsRoom && h("a.button.primary", { href: "#room" }, "Add a room"),
      h(
        "a.button",
        { href: "#enroll", class: needsRoom ? "quiet" : "primary" },
        needsRoom ? "Enroll a person first" : "Enroll a person",
      ),
    ),
  );
}

/** The way back from a form, which on a first visit also says how far one has come. */
export function setUpStep(number, address, label) {
  if (state.people.length) return back(address, label);
  return h(".set-up-step", back("#now", "Now"), h("small", `Step ${number} of 3`));
}
