// Enrolling from files: a new person, or more of one who is known.

import { call, Failure, stillCalled, upload, uploadLimits } from "../api.js";
import { h } from "../dom.js";
import { button, iconButton, named, nameField, personAddress } from "../parts/blocks.js";
import { ask, openDialog } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";
import { toast } from "../parts/toast.js";
import { count, megabytes, samples } from "../words.js";

/** A hang-up takes a moment to reach the work. */
const CANCELLED_WITHIN_MS = 500;

/** Add to `member`, or with none, ask for a name. */
export async function addFiles(member, typedName) {
  const limits = await uploadLimits().catch((failure) => toast(failure.message, "bad"));
  if (!limits) return;
  const limit = `up to ${limits.files} files and ${megabytes(limits.bytes)} at a time`;
  const picks = new Map();
  const size = () => [...picks.values()].reduce((sum, file) => sum + file.size, 0);

  function fields(revise) {
    function onchange({ target }) {
      for (const file of target.files)
        picks.set(`${file.size} ${file.lastModified} ${file.name}`, file);
      target.value = ""; // So that a file which was removed from the list can be picked again.
      revise();
    }
    function row([key, { name }]) {
      function remove() {
        picks.delete(key);
        revise();
        document.querySelector("dialog[open] [type=file]").focus({ preventScroll: true });
      }
      return h("li", { key }, named(name), iconButton("cross", `Remove ${name}`, remove));
    }
    const accept = "image/*,audio/*,video/*,.heic";
    return [
      !member && h("label.field", "Name", nameField({ value: typedName })),
      h(
        "label.drop",
        h("input", { type: "file", multiple: true, accept, onchange }),
        icon("upload"),
        h("strong", `Choose ${picks.size ? "more " : ""}files, or drop them here`),
        h("small", "Photos, recordings or videos,", h("br"), limit),
      ),
      picks.size > 0 &&
        h(
          ".picks",
          h("small", `${count(picks.size, "file")}, ${megabytes(size())}`),
          h("ul", [...picks].map(row)),
        ),
    ];
  }

  ask({
    title: member ? ["Add to ", named(member.person)] : "Add a person",
    text: "Only the face and the speech are stored, never the whole file.",
    fields,
    verb: "Add",
    doing: "Reading the files",
    cancellable: true,
    async run(form, signal) {
      if (!picks.size) throw new Failure("Choose at least one file.", 400);
      if (picks.size > limits.files || size() > limits.bytes) {
        throw new Failure(`That is too much: the page takes ${limit}. Remove some.`, 413);
      }
      const name = member ? await stillCalled(member) : form.get("name");
      const enrolled = await enrollFiles(name, picks.values(), form.has("twin"), signal);
      if (!enrolled) return "Cancelled. Nothing was stored.";
      if (location.hash.startsWith("#enroll")) await leaveFor(personAddress(enrolled.id));
      return report(enrolled);
    },
  });
}

/** A change of view closes any dialog, so the next one has to wait for it. */
function leaveFor(address) {
  location.replace(address);
  return new Promise((resume) => addEventListener("hashchange", resume, { once: true }));
}

/** Return what was added, or null if it was cancelled in time. Adding nothing is a failure. */
export async function enrollFiles(name, files, twin, signal, onprogress) {
  const before = await latestEnrollment();
  const enrolled = await upload(name, files, twin, signal, onprogress).catch((failure) => {
    if (signal.aborted) return cancellation(before);
    throw failure;
  });
  if (!enrolled || enrolled.faces || enrolled.voices) return enrolled;
  throw new Failure(["Nothing was added.", ...remarksOn(enrolled)].join("\n"), 400);
}

export const remarksOn = ({ problems, notes }) => [...problems.map(({ error }) => error), ...notes];

async function latestEnrollment() {
  const { changes } = await call("learning.history");
  return changes.find(({ action }) => action === "enrolled");
}

/** The samples are stored a moment before the answer comes, so a cancellation can be too late. */
async function cancellation(before) {
  await new Promise((resume) => setTimeout(resume, CANCELLED_WITHIN_MS));
  const latest = await latestEnrollment();
  if (!latest || latest.id <= before?.id) return null;
  throw new Failure(`It was too late to cancel. ${latest.text[0]}`, 409);
}

/** Return the message for a clean result, and show anything more in a dialog of its own. */
function report(enrolled) {
  const remarks = remarksOn(enrolled);
  const added = `Added ${samples(enrolled)} to ${enrolled.person}.`;
  if (!remarks.length) return added;
  openDialog("Added, but not all of it", ({ close }) =>
    h(
      ".inspect",
      h("p", added),
      h(
        "ul.remarks",
        remarks.map((remark) => h("li", remark)),
      ),
      h(".actions", button("Done", close, { look: "primary" })),
    ),
  );
}
