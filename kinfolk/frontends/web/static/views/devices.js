// The part of Settings about the page on the network: who is paired, and whether it is encrypted.

import { call } from "../api.js";
import { h } from "../dom.js";
import { button, named, notice, section } from "../parts/blocks.js";
import { ask } from "../parts/dialog.js";
import { state } from "../state.js";
import { dateAndTime, day, isolated } from "../words.js";

export const loadDevices = () => call("devices.paired");

/** In the app, Home Assistant's own login takes the place of all this. */
export function devicesSection({ page, in_app }, devices) {
  if (in_app && !page.network) return null;
  const text = [
    page.network ? "They can open this page on the network. " : "Off. ",
    "To pair one, run ",
    h("code", "kinfolk ui --pair"),
    " on Kinfolk’s machine.",
  ];
  return section(
    "Paired devices",
    text,
    page.network && button("Turn off", turnOff, { "aria-label": "Turn off paired devices" }),
    page.network && page.warning && notice("wait", page.warning),
    devices.length > 0 && h("ul.rows.devices", devices.map(row)),
  );
}

function row(device) {
  const { id, name, paired, last_used } = device;
  const dates = `Paired ${dateAndTime(paired)} · Last used: ${day(last_used)}`;
  return h(
    "li",
    { key: id },
    h(".who", h("strong", named(name)), h("small", dates)),
    button("Revoke", () => revoke(device), { look: "small", "aria-label": `Revoke ${name}` }),
  );
}

function revoke({ id, name }) {
  ask({
    title: `Revoke ${isolated(name)}?`,
    text: "It is shut out at once, even if it is the one in your hand, until it is paired again.",
    verb: "Revoke",
    danger: true,
    async run() {
      await call("devices.revoke", { id });
      return `${isolated(name)} can no longer open this page.`;
    },
  });
}

function turnOff() {
  ask({
    title: "Take the page off the network?",
    text: "No phone can then open it, and it takes a terminal to turn it on again.",
    verb: "Turn off",
    danger: true,
    async run() {
      await call("settings.change", { page: { network: false } }).catch((failure) => {
        if (!failure.wasClosed) throw failure;
        state.isTurnedOff = true;
      });
      return "The page is off the network.";
    },
  });
}
