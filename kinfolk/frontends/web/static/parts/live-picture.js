// <live-picture room>: what a camera sees, with names. It asks only while it can be seen.

import { call } from "../api.js";
import { h, render } from "../dom.js";
import { paint } from "./still-picture.js";

const EVERY_MS = 200;
/** Under a face that reaches lower than this there is no room for a name. */
const LOW = 0.86;

/** Places an element over the part of a picture that a region or a face covers. */
export function placement(fractions) {
  const [left, top, width, height] = fractions.map((fraction) => `${fraction * 100}%`);
  return { left, top, width, height };
}

class LivePicture extends HTMLElement {
  #onScreen = false;
  #asking = false;
  #timer;
  #observer = new IntersectionObserver((entries) => {
    this.#onScreen = entries.at(-1).isIntersecting;
    this.#refresh();
  });

  connectedCallback() {
    this.#draw(null);
    this.#observer.observe(this);
    this.#timer = setInterval(() => this.#refresh(), EVERY_MS);
  }

  disconnectedCallback() {
    this.#observer.disconnect();
    clearInterval(this.#timer);
  }

  async #refresh() {
    if (this.#asking || !this.#onScreen || document.hidden) return;
    this.#asking = true;
    try {
      await this.#show(await call("cameras.preview", { room: this.getAttribute("room") }));
    } catch {
      await this.#show(null); // The page's own polling says what is wrong.
    }
    this.#asking = false;
  }

  async #show(preview) {
    const canvas = this.querySelector("canvas");
    if (preview) {
      await paint(canvas, preview.jpeg);
      this.parentElement?.style.setProperty("--aspect", canvas.width / canvas.height);
    } else {
      canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
    }
    this.#draw(preview);
  }

  #draw(preview) {
    const frames = preview?.faces.map(({ person, box }) =>
      h(
        ".frame",
        { key: person, class: person === null && "unknown", style: placement(box) },
        h("bdi", { class: box[1] + box[3] > LOW && "above" }, person ?? "Someone unknown"),
      ),
    );
    const canvas = h("canvas", { role: "img", "aria-label": "The camera’s picture" });
    render(this, canvas, frames ?? h("p", "Waiting for a picture…"));
  }
}

customElements.define("live-picture", LivePicture);
