// Enrolling a person: who and where, then the sitting or the phone's video, then how it went.

import { Failure, stillCalled, uploadLimits } from "../api.js";
import { h } from "../dom.js";
import { delivers } from "../health.js";
import { avatar, back, button, empty, heading, meter, named, notice } from "../parts/blocks.js";
import { fieldsOf, submitting } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { canSpeak } from "../parts/prompt-voice.js";
import { toast } from "../parts/toast.js";
import { redraw, reload, state } from "../state.js";
import { count, isolated, isSame, list, megabytes } from "../words.js";
import { addFiles, enrollFiles, remarksOn } from "./adding.js";
import { Sitting } from "./sitting.js";
import { setUpStep } from "./welcome.js";

export const title = "People";
export const isForm = true;
export const fillsScreen = () => Boolean(visit.work);

const PHONE = { way: "video", value: "video", label: "With a phone", help: "A short video" };
const TIPS = {
  camera: [
    "Go to the room, and stand one or two steps from its camera, in good light.",
    "Face the room’s camera. Hold this screen up in line with it, so that you can read without turning away.",
  ],
  microphone: [
    "Turn off the television, and ask the others to be quiet.",
    "Read the sentences aloud, or just talk about your day. It takes about a minute.",
  ],
  satellite: [
    "Go to the room’s voice satellite, and turn off the television.",
    "Say its wake word, then the sentence on this screen. Do that about seven times.",
    "Meanwhile the satellite carries out no commands.",
  ],
  video: [
    "Hold the phone at arm’s length, in good light, with nobody else in view.",
    "Talk to it for 25 seconds: say what you did today, or what you had for breakfast.",
    "Then turn your head a little left, right, up and down, and stop the video.",
  ],
};
const STORED = {
  camera: "a few small pictures of the face",
  microphone: "about 25 s of the voice",
};

/** All that belongs to this visit to the view. */
let visit;

export function enter() {
  visit = { draft: { name: "", place: null, aloud: true }, work: null, outcome: null };
}

export const leave = () => visit.work?.cancel();
addEventListener("pagehide", () => visit?.work?.cancel());

export async function load(people, id) {
  return { id, member: people.find((known) => known.id === id), limits: await uploadLimits() };
}

export function draw({ id, member, limits }) {
  if (visit.work) return visit.work.draw();
  if (visit.outcome) return result(visit.outcome);
  if (id && !member) {
    return [back("#people", "People"), empty("person", "No such person", "They were forgotten.")];
  }
  return form(visit.member ?? member, limits);
}

/** Each way to enroll here, the best first: what will recognise a person should record them. */
function places() {
  const { settings, sensors, running, paused } = state.now;
  const all = settings.rooms.flatMap(({ name: room, wyoming_port, ...own }) => {
    const uses = ["camera", "microphone"].filter((sensor) => own[sensor]);
    const down = sensors.filter((sensor) => sensor.room === room && !delivers(sensor));
    const isOpening = down.some((sensor) => ["starting", "paused"].includes(sensor.state));
    const isDown = running && !paused && !isOpening && down.length === uses.length;
    const place = (way, help, more) => {
      return { room, way, value: `${way} ${room}`, label: ["In ", named(room)], help, ...more };
    };
    const trouble = isDown ? ", which Kinfolk cannot use just now" : "";
    const voiceOnly = uses.length === 2 && visit.offersMicrophone;
    return [
      uses.length > 0 && place("sensors", `With its ${list(uses)}${trouble}`, { uses, isDown }),
      voiceOnly && place("microphone", "With its microphone alone", { uses: ["microphone"] }),
      wyoming_port && place("satellite", "With its voice satellite", { uses: ["microphone"] }),
    ].filter(Boolean);
  });
  const phone = { ...PHONE, uses: ["camera", "microphone"] };
  return [...all.filter(({ isDown }) => !isDown), phone, ...all.filter(({ isDown }) => isDown)];
}

function form(member, limits) {
  const { draft, failure } = visit;
  const all = places();
  const place = all.find(({ value }) => value === draft.place) ?? all[0];
  draft.place = place.value;
  const fields = fieldsOf(draft, (key) => {
    if (key !== "aloud") visit.failure = null;
    redraw();
  });
  const isTaken = state.people.some(({ person }) => isSame(person, draft.name));
  const isVideo = place.way === "video";
  const tips = TIPS[place.way] ?? place.uses.flatMap((sensor) => TIPS[sensor]);
  const stored = list(place.uses.map((sensor) => STORED[sensor]));
  const begin = (twin) =>
    isVideo ? sendVideo(member, visit.video, twin) : sit(member, place, twin);
  const record = () => document.querySelector("[capture]").click();

  function onchange({ target }) {
    [visit.video] = target.files;
    target.value = "";
    if (visit.video?.size > limits.bytes) refuse(tooLarge(visit.video, limits));
    else if (visit.video) begin(false);
  }

  const twin = `No, ${isolated(member?.person ?? draft.name)} is somebody else, and very alike`;
  return [
    member ? back(`#people/${member.id}`, named(member.person)) : setUpStep(2, "#people", "People"),
    heading(
      member ? ["Enroll ", named(member.person), " again"] : "Enroll a person",
      member ? "This adds to what Kinfolk knows of them." : "Teach Kinfolk a face and a voice.",
    ),
    h(
      "form.card.padded.form",
      { onsubmit: submitting(isVideo ? record : () => begin(false)) },
      !member &&
        fields.text("name", "Name", {
          required: true,
          maxlength: 100,
          pattern: ".*\\S.*",
          autocapitalize: "words",
          help: isTaken && "Somebody has this name already, so this adds to them.",
        }),
      all.length > 1 && fields.choice("place", "Where", all),
      h(
        "ol.tips",
        tips.map((tip) => h("li", tip)),
      ),
      place.uses.includes("camera") &&
        !isVideo &&
        canSpeak() &&
        fields.check("aloud", "Say aloud how to turn the head"),
      h(
        "small",
        `Kinfolk stores ${stored}, on its own machine only${isVideo ? ", and never the video" : ""}. `,
        state.now.settings.learning.enabled && "It may add to them later. ",
        "Forget, under People, erases them.",
        state.now.paused &&
          place.way === "sensors" &&
          " The sensors open for this, despite the pause.",
      ),
      h("input", { type: "file", accept: "video/*", capture: "user", hidden: true, onchange }),
      failure && h(".refusal", notice("bad", failure.message)),
      h(
        ".actions",
        failure?.mayBeTwin && button(twin, () => begin(true)),
        // A phone keeps no copy of what it records for a page.
        isVideo && failure?.status === 0 && button("Send the video again", () => begin(visit.twin)),
        button(isVideo ? "Record a video" : "Start", null, {
          type: "submit",
          look: "primary",
          symbol: isVideo ? "camera" : "play",
        }),
        button("Use photos or recordings", () => addFiles(member, draft.name), { look: "quiet" }),
      ),
    ),
  ];
}

function tooLarge({ size }, { bytes }) {
  const message =
    `That video is ${megabytes(size)}, and Kinfolk takes ${megabytes(bytes)}. Record a shorter ` +
    "one, or first choose a lower quality, such as HD at 30 frames a second, in the phone’s camera.";
  return new Failure(message, 413);
}

function refuse(failure) {
  visit.failure = failure;
  redraw();
  document.querySelector(".refusal")?.scrollIntoView({ block: "center" });
}

function sit(member, { room, way }, twin) {
  const { name, aloud } = visit.draft;
  return attempt(member, new Sitting({ name: member?.person ?? name, room, way, twin }, aloud));
}

function sendVideo(member, video, twin) {
  const name = member?.person ?? visit.draft.name;
  const stop = new AbortController();
  let sent = 0;
  visit.twin = twin;
  const onprogress = (share) => {
    sent = share;
    redraw();
  };
  const cancel = () => stop.abort();
  return attempt(member, {
    cancel,
    hold: () => enrollFiles(name, [video], twin, stop.signal, onprogress),
    draw: () =>
      empty(
        "upload",
        sent < 1 ? "Sending the video…" : "Finding the face and the voice…",
        "Keep this page open. It can take a minute or two.",
        meter("Sent", sent, megabytes(video.size)),
        button("Cancel", cancel),
        h("stay-awake"),
      ),
  });
}

/** `work.hold()` gives what was enrolled, or null if `work.cancel()` came in time. */
async function attempt(member, work) {
  const mine = visit;
  if (mine.isBusy) return;
  Object.assign(mine, { isBusy: true, failure: null });
  let failure = null;
  try {
    if (member) await stillCalled(member);
    if (mine !== visit) return;
    mine.work = work;
    const held = work.hold();
    redraw();
    scrollTo(0, 0);
    mine.outcome = await held;
    if (!mine.outcome) toast("Cancelled. Nothing was stored.");
    else if (state.view.enter !== enter) toast(`${mine.outcome.person} was enrolled.`);
  } catch (error) {
    failure = error;
  }
  await reload();
  Object.assign(mine, { work: null, isBusy: false });
  if (failure && mine === visit) refuse(failure);
  else redraw();
}

function result(enrolled) {
  const { id, person, faces, voices, speech_s, recognised, hint } = enrolled;
  const added = [faces && count(faces, "face"), voices && `${Math.round(speech_s)} s of speech`];
  const tests = Object.entries(recognised).map(([modality, passed]) => {
    let words = `Recognised by ${modality}`;
    if (passed === null) words = `The ${modality} could not be tested`;
    else if (!passed) words = `The ${modality} was not recognised. Enrolling again will help.`;
    return h("li", { class: passed ? "good" : "wait" }, icon(passed ? "check" : "alert"), words);
  });
  const remarks = [...remarksOn(enrolled), hint].filter(Boolean);
  const next = nextPlace(enrolled);

  function goOn() {
    visit.draft.place = next.value;
    Object.assign(visit, { member: { id, person }, outcome: null });
    redraw();
  }

  return h(
    "section.empty.card.outcome",
    avatar(id, "large"),
    h("h1", named(person), " is enrolled"),
    h("p", `Added ${list(added.filter(Boolean))}.`),
    tests.length > 0 && h("ul.findings", tests),
    remarks.length > 0 &&
      h(
        "ul.remarks",
        remarks.map((remark) => h("li", remark)),
      ),
    h(
      ".actions",
      next && button(next.offer, goOn, { symbol: "plus" }),
      h("a.button.primary", { href: "#now" }, "See who is here"),
    ),
  );
}

/** One more sitting that is worth having: for what is lacking, or with the room's satellite. */
function nextPlace({ id, voices }) {
  const known = state.people.find((person) => person.id === id);
  visit.offersMicrophone ||= !voices;
  const all = places().filter(({ isDown }) => !isDown);
  const last = all.find(({ value }) => value === visit.draft.place);
  const others = all.filter((place) => place !== last);
  const here = others.filter(({ room }) => room === last?.room);
  const offer = (words, place) => place && { ...place, offer: words };
  const using = (sensor) => [...here, ...others].find(({ uses }) => uses.includes(sensor));
  if (!known?.faces) return offer("Add the face", using("camera"));
  if (!known.voices) return offer("Add the voice", using("microphone"));
  const satellite = !visit.member && here.find(({ way }) => way === "satellite");
  return offer("Teach the voice satellite too", satellite);
}
