// <voice-clip src label>: a button that shows a clip's waveform, and plays it.

import { request } from "../api.js";
import { h, render } from "../dom.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

const BARS = 40;
const WAV_HEADER_BYTES = 44;
const nearScreen = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) if (isIntersecting) target.load();
});
let playing = null;

class VoiceClip extends HTMLElement {
  #audio = new Audio();
  #levels = Array(BARS).fill(0);
  #loading = null;

  connectedCallback() {
    for (const event of ["play", "pause", "timeupdate"]) {
      this.#audio[`on${event}`] = () => this.#draw();
    }
    this.#draw();
    nearScreen.observe(this);
  }

  disconnectedCallback() {
    nearScreen.unobserve(this);
    this.#audio.pause();
    URL.revokeObjectURL(this.#audio.src);
    this.#loading = null;
  }

  load() {
    this.#loading ??= this.#fetch().catch(() => (this.#loading = null));
    return this.#loading;
  }

  async #fetch() {
    const wav = await (await request(this.getAttribute("src"))).arrayBuffer();
    this.#levels = levels(new Int16Array(wav, WAV_HEADER_BYTES));
    this.#audio.src = URL.createObjectURL(new Blob([wav], { type: "audio/wav" }));
    this.#draw();
  }

  async #toggle() {
    if (!this.#audio.paused) return this.#audio.pause();
    await this.load();
    playing?.pause();
    playing = this.#audio;
    this.#audio.play().catch((error) => {
      if (error.name !== "AbortError") toast("This clip cannot be played.", "bad");
    });
  }

  #draw() {
    const { paused, currentTime, duration } = this.#audio;
    const heard = paused ? 0 : (currentTime / duration) * BARS;
    const bars = this.#levels.map((level, index) =>
      h("i", { class: index < heard && "heard", style: { height: `${8 + 92 * level}%` } }),
    );
    const label = `${paused ? "Play" : "Pause"} ${this.getAttribute("label")}`;
    const props = { type: "button", onclick: () => this.#toggle(), "aria-label": label };
    const knob = h("span.knob", icon(paused ? "play" : "pause"));
    render(this, h("button", props, knob, h("span.wave", bars)));
  }
}

/** Each bar's loudness, as a share of the loudest. */
function levels(sound) {
  const energy = Array(BARS).fill(0);
  sound.forEach((value, at) => (energy[Math.floor((at * BARS) / sound.length)] += value ** 2));
  const loudest = Math.max(...energy, 1);
  return energy.map((value) => (value / loudest) ** 0.5);
}

customElements.define("voice-clip", VoiceClip);

export const voiceClip = (src, label) => h("voice-clip", { key: src, src, label });
