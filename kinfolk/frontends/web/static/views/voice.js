// The settings of voice commands that all rooms share.

const [LOOPBACK, EVERYWHERE] = ["127.0.0.1", "0.0.0.0"];
const WHISPER_APP = "tcp://core-whisper:10300";
const FIRST_PORT = 10_301;

export function freePort({ rooms }) {
  let port = FIRST_PORT;
  while (rooms.some(({ wyoming_port }) => wyoming_port === port)) port += 1;
  return port;
}

export function voiceDraft({ wyoming: { recogniser, host, prefix }, in_app }) {
  return {
    recogniser: recogniser ?? (in_app ? WHISPER_APP : ""),
    prefix,
    isOpen: host !== LOOPBACK,
  };
}

/** An app's ports are open to Home Assistant already. */
export function voiceFields(fields, { in_app }) {
  return [
    fields.text("recogniser", "Speech-to-text service", {
      required: true,
      inputmode: "url",
      placeholder: in_app ? WHISPER_APP : "tcp://homeassistant.local:10300",
      help: "Kinfolk passes each command on to this Wyoming service, such as Whisper.",
    }),
    !in_app &&
      fields.check(
        "isOpen",
        "Open the ports to the network",
        "For a Home Assistant on another machine. The ports have no password.",
      ),
    fields.check(
      "prefix",
      "Put the name in front of the words",
      "As in “[Ada] play my music”. It suits language models, and breaks built-in sentences.",
    ),
  ];
}

export function wyomingAdvice({ hostname }) {
  const host = hostname ? `the host ${hostname}` : "Kinfolk’s address";
  return `In Home Assistant, add the Wyoming Protocol integration with ${host} and this port, unless it offers that by itself.`;
}

export function voiceChange({ recogniser, isOpen, prefix }, { wyoming }) {
  const keepsHost = isOpen === (wyoming.host !== LOOPBACK);
  const host = keepsHost ? undefined : isOpen ? EVERYWHERE : LOOPBACK;
  const typed = recogniser.trim();
  return {
    recogniser: typed === wyoming.recogniser ? undefined : typed,
    host,
    prefix: prefix || null,
  };
}

/** A recogniser that no room uses is a mistake, so it goes with the last satellite. */
export function withoutRoom(room, { rooms }) {
  const isUsed = rooms.some(({ name, wyoming_port }) => wyoming_port && name !== room?.name);
  return room?.wyoming_port && !isUsed ? { recogniser: null } : undefined;
}
