// <stay-awake>: keeps a phone's screen on while it is in the document.
// The wake lock needs HTTPS. Without it, phones still stay awake while a live video plays.

const FRAME_EVERY_MS = 1000;

class StayAwake extends HTMLElement {
  #lock;
  #timer;

  connectedCallback() {
    const canvas = Object.assign(document.createElement("canvas"), { width: 2, height: 2 });
    const pen = canvas.getContext("2d");
    const video = document.createElement("video");
    Object.assign(video, { muted: true, playsInline: true, srcObject: canvas.captureStream() });
    this.ariaHidden = "true";
    this.replaceChildren(video);
    // Both end whenever the page is hidden, and either may be refused.
    const renew = async () => {
      pen.fillRect(0, 0, 2, 2);
      if (video.paused) video.play().catch(() => {});
      if (this.#lock?.released !== false) {
        this.#lock = await navigator.wakeLock?.request().catch(() => null);
      }
      if (!this.isConnected) this.#lock?.release();
    };
    this.#timer = setInterval(renew, FRAME_EVERY_MS);
  }

  disconnectedCallback() {
    clearInterval(this.#timer);
    this.#lock?.release();
    this.replaceChildren();
  }
}

customElements.define("stay-awake", StayAwake);
