// Enrolling from files: a new person, or more of one who is known.

import { call, Failure, stillCalled, upload, uploadLimits } from "../api.js";
import { h } from "../dom.js";
import { button, iconButton, named, nameField } from "../parts/blocks.js";
import { ask, openDialog } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";
import { toast } from "../parts/toast.js";
import { count, samples } from "../words.js";

/** A hang-up takes a moment to reach the work. */
const CANCELLED_WITHIN_MS = 500;

const megabytes = (bytes) => `${Math.ceil(bytes / 1e6)} MB`;

/** Add to `member`, or with none, ask for a name. */
export async function addFiles(member) {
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
      !member && h("label.field", "Name", nameField()),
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
      const before = await latestEnrollment();
      try {
        return report(await upload(name, picks.values(), form.has("twin"), signal));
      } catch (failure) {
        if (signal.aborted) return cancellation(before);
        throw failure;
      }
    },
  });
}

async function latestEnrollment() {
  const { changes } = await call("learning.history");
  return changes.find(({ action }) => action === "enrolled");
}

/** The samples are stored a moment before the answer comes, so a cancellation can be too late. */
async function cancellation(before) {
  await new Promise((resume) => setTimeout(resume, CANCELLED_WITHIN_MS));
  const latest = await latestEnrollment();
  if (!latest || latest.id <= before?.id) return "Cancelled. Nothing was stored.";
  throw new Failure(`It was too late to cancel. ${latest.text[0]}`, 409);
}

/** Return the message for a clean result, and show anything more in a dialog of its own. */
function report(enrolled) {
  const remarks = [...enrolled.problems.map(({ error }) => error), ...enrolled.notes];
  if (!enrolled.faces && !enrolled.voices) {
    throw new Failure(["Nothing was added.", ...remarks].join("\n"), 400);
  }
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
