// A short message that says how an action went, and goes away by itself.

const SHOWN_MS = { good: 5000, bad: 12_000 };

export function toast(text, tone = "good") {
  const message = Object.assign(document.createElement("p"), { className: `toast ${tone}` });
  message.textContent = text;
  document.getElementById("toasts").replaceChildren(message);
  setTimeout(() => message.remove(), SHOWN_MS[tone]);
}
