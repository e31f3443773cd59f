// Trying a room's sensors before they are saved, and what came of it.

import { call } from "../api.js";
import { h } from "../dom.js";
import { button, notice } from "../parts/blocks.js";
import { icon } from "../parts/icons.js";
import "../parts/still-picture.js";
import { redraw } from "../state.js";

export class Trial {
  #stop = new AbortController();
  found = null;
  failure = null;

  constructor(sensors) {
    this.done = call("trials.sensors", sensors, this.#stop.signal)
      .then((found) => (this.found = found))
      .catch((failure) => (this.failure = failure))
      .then(redraw);
  }

  cancel() {
    this.#stop.abort();
  }

  get isBusy() {
    return !this.found && !this.failure;
  }

  /** Many a camera has no microphone, and is of use all the same. */
  works(soundIsOptional) {
    const { camera, microphone } = this.found ?? { camera: { works: false } };
    return camera?.works !== false && (soundIsOptional || microphone?.works !== false);
  }

  get isMute() {
    return Boolean(this.found?.camera?.works && this.found.microphone?.works === false);
  }

  draw({ rotate, turn, byCamera }) {
    if (this.isBusy) return h("p.muted", { role: "status" }, "This can take up to 20 seconds.");
    if (this.failure) return notice("bad", this.failure.message);
    const { camera, microphone } = this.found;
    const isDead = camera?.works === false;
    const findings = [
      ...(camera?.works ? picture(camera, rotate) : []),
      microphone && !(isDead && byCamera) && sound(microphone, byCamera),
    ].filter(Boolean);
    const rows = findings.map(([tone, text]) =>
      h("li", { class: tone }, icon(tone === "good" ? "check" : "alert"), text),
    );
    return [
      isDead && notice("bad", `The camera gave no picture. ${camera.trouble}`),
      camera?.works &&
        h(
          ".tried",
          h("still-picture", { rotate, jpeg: camera.jpeg }),
          button("Turn", turn, { symbol: "turn", look: "small", "aria-label": "Turn the picture" }),
        ),
      h("ul.findings", { role: "status" }, rows),
    ];
  }
}

function picture({ size_px, frames_per_s, trouble, face_px, face_is_small }, rotate) {
  const size = (rotate % 180 ? size_px.toReversed() : size_px).join(" × ");
  const rate = frames_per_s ? `, ${Math.round(frames_per_s)} pictures a second` : "";
  const width = `A face is in view, ${face_px} pixels wide`;
  let face = ["good", `${width}. That is enough.`];
  if (!face_px)
    face = ["", "No face is in view. Stand where people will, and try again to check it."];
  else if (face_is_small) {
    face = ["wait", `${width}. That is small: come closer, or use the camera’s larger stream.`];
  }
  return [["good", `The camera works: ${size}${rate}.`], trouble ? ["wait", trouble] : face];
}

function sound({ works, trouble }, byCamera) {
  if (works)
    return trouble
      ? ["wait", trouble]
      : ["good", byCamera ? "It has sound." : "The microphone works."];
  if (!byCamera) return ["bad", `The microphone gave no sound. ${trouble}`];
  return [
    "wait",
    `${trouble} Without sound, the room is saved with no microphone, and knows only faces.`,
  ];
}
