// <still-picture jpeg rotate>: a picture that came inside an answer, turned by quarter turns.

import { h, render } from "../dom.js";

/** Draw a JPEG, given in Base64, over all of a canvas. The page's policy allows no data address. */
export async function paint(canvas, jpeg, degrees = 0) {
  const bytes = Uint8Array.from(atob(jpeg), (letter) => letter.charCodeAt(0));
  const picture = await createImageBitmap(new Blob([bytes]));
  const sides = [picture.width, picture.height];
  [canvas.width, canvas.height] = degrees % 180 ? sides.reverse() : sides;
  const pen = canvas.getContext("2d");
  pen.translate(canvas.width / 2, canvas.height / 2);
  pen.rotate((degrees * Math.PI) / 180);
  pen.drawImage(picture, -picture.width / 2, -picture.height / 2);
  pen.resetTransform();
  picture.close();
}

class StillPicture extends HTMLElement {
  static observedAttributes = ["jpeg", "rotate"];

  attributeChangedCallback() {
    const jpeg = this.getAttribute("jpeg");
    render(this, h("canvas", { role: "img", "aria-label": "The camera’s picture" }));
    if (jpeg) paint(this.firstChild, jpeg, Number(this.getAttribute("rotate")));
  }
}

customElements.define("still-picture", StillPicture);
