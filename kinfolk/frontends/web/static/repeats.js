// One gesture does one thing. A first click often puts another control under the pointer, and a
// first Enter puts the focus on one, so the repeats are dropped before any control gets them.

function drop(event) {
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", (event) => event.detail > 1 && drop(event), true);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && drop(event), true);

// After a button, a second press would take the focus from wherever the first click has put it.
let pressedButton = false;
addEventListener(
  "mousedown",
  (event) => {
    if (event.detail <= 1) pressedButton = event.target.closest("button") !== null;
    else if (pressedButton) drop(event);
  },
  true,
);
