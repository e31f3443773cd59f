// A guided sitting. Kinfolk holds it, and the page asks how it stands and shows that in large type.

import { Failure, post, request } from "../api.js";
import { h } from "../dom.js";
import { button, meter, named, notice } from "../parts/blocks.js";
import { icon } from "../parts/icons.js";
import { buzz, hush, speak } from "../parts/prompt-voice.js";
import "../parts/stay-awake.js";
import "../parts/still-picture.js";
import { redraw } from "../state.js";
import { capital } from "../words.js";

const EVERY_MS = 120;
/** A request that was under way when the phone slept may never be answered. */
const ANSWER_WITHIN_MS = 4000;
const STEPS = { speech: "Speak", poses: "Turn", check: "Test" };
const OUT_OF_TOUCH = "The connection is lost. Keep going: this page is trying again.";

export class Sitting {
  #asked;
  #aloud;
  #address;
  #progress = null;
  #isOutOfTouch = false;
  #ending = null;

  /** `asked` has the person's `name`, the `room`, the `way` and `twin`. */
  constructor(asked, aloud) {
    [this.#asked, this.#aloud] = [asked, aloud];
  }

  /** Resolves to what was enrolled, or to null if it was cancelled in time. */
  async hold() {
    if (this.#aloud) speak("");
    this.#address = post("sittings", this.#asked).then(({ id }) => `sittings/${id}`);
    const address = await this.#address;
    try {
      for (;;) {
        const { progress, enrolled, failure } = await this.#look(address);
        if (enrolled) return enrolled;
        if (failure && this.#ending === "cancel") return null;
        if (failure) throw new Failure(failure.message, 409, failure.kind);
        if (progress) this.#show(progress);
        redraw();
        await new Promise((resume) => setTimeout(resume, EVERY_MS));
      }
    } finally {
      hush();
    }
  }

  cancel() {
    this.#end("cancel");
  }

  async #end(how) {
    this.#ending = how;
    redraw();
    try {
      await request(`${await this.#address}/${how}`, { method: "POST", keepalive: true });
    } catch {
      // A cancelled one is no longer asked about, and so ends by itself.
      if (how === "finish") this.#ending = null;
    }
  }

  async #look(address) {
    if (this.#isOutOfTouch && this.#ending === "cancel") {
      const message =
        "Kinfolk could not be told to cancel. People shows whether anything was stored.";
      throw new Failure(message, 0);
    }
    try {
      const answer = await request(address, { signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
      this.#isOutOfTouch = false;
      return await answer.json();
    } catch (failure) {
      if (failure.status) throw failure;
      this.#isOutOfTouch = true;
      return {};
    }
  }

  /** It speaks only during the poses, since the other steps record the voice. */
  #show(progress) {
    const before = this.#progress;
    this.#progress = progress;
    if (!before || progress.instruction === before.instruction) return;
    if (progress.step === "poses" || before.step === "poses") buzz();
    if (progress.step === "poses" && this.#aloud) speak(progress.instruction);
    else hush();
  }

  draw() {
    const progress = this.#progress ?? { step: "starting", instruction: "Getting ready…" };
    const { step, instruction, sentence, jpeg, advice = [], missing = [] } = progress;
    const remarks = this.#isOutOfTouch ? [OUT_OF_TOUCH] : advice;
    const canFinish = step in STEPS && !this.#ending;
    return h(
      "section.sitting",
      { "aria-label": "Enrollment" },
      h("header", h("h1", "Enrolling ", named(this.#asked.name)), steps(progress)),
      h(
        ".prompt",
        { "aria-live": "polite" },
        h(sentence ? "p.muted" : "p.large", instruction),
        sentence && h("p.large", { key: sentence }, sentence),
      ),
      h(".advice", { role: "status" }, remarks.length > 0 && notice("wait", remarks.join("\n"))),
      h(".view", jpeg && h("still-picture", { jpeg })),
      h(
        ".gauges",
        gauges(progress),
        missing.map((text) => h("small", text)),
      ),
      h(
        ".actions",
        button("Cancel", () => this.cancel(), { "aria-busy": this.#ending === "cancel" }),
        button("Finish early", () => this.#end("finish"), { disabled: !canFinish }),
      ),
      h("stay-awake"),
    );
  }
}

/** A satellite's sitting is all speech, so it has no steps to tell apart. */
function steps({ step, poses = {}, wanted_speech_s, level }) {
  const has = { speech: wanted_speech_s > 0, poses: Object.keys(poses).length > 0 };
  has.check = has.poses || level != null;
  const items = Object.keys(STEPS)
    .filter((key) => has[key])
    .map((key) => h("li", { key, "aria-current": key === step ? "step" : null }, STEPS[key]));
  return items.length > 1 && h("ol.stages", items);
}

function gauges({ poses = {}, speech_s, wanted_speech_s, level }) {
  const spoken = `${Math.floor(Math.min(speech_s, wanted_speech_s))} of ${Math.round(wanted_speech_s)} s`;
  const marks = Object.entries(poses).map(([pose, made]) =>
    h(
      "li.badge",
      { class: made && "good" },
      made && icon("check"),
      capital(pose),
      made && h("span.unseen", " done"),
    ),
  );
  return [
    wanted_speech_s > 0 && meter("Speech", speech_s / wanted_speech_s, spoken),
    level != null && meter("Loudness", level),
    marks.length > 0 && h("ul.poses", { "aria-label": "Poses" }, marks),
  ];
}
