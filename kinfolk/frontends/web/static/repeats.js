// One gesture does one thing. A first click often puts another control under the pointer, and a
// first Enter puts the focus on one, so the repeats are dropped before any control gets them.

function drop(event) {
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", (event) => event.detail > 1 && drop(event), true);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && drop(event), true);
// A second press on a button would take the focus from wherever the first click has put it.
addEventListener(
  "mousedown",
  (event) => event.detail > 1 && event.target.closest("button") && drop(event),
  true,
);
