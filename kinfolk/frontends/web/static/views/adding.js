// Enrolling from files: a new person, or more of one who is known.

import { Failure, upload, uploadLimits } from "../api.js";
import { h } from "../dom.js";
import { button, named, nameField } from "../parts/blocks.js";
import { ask, openDialog } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";
import { toast } from "../parts/toast.js";
import { count, samples } from "../words.js";

const megabytes = (bytes) => `${Math.ceil(bytes / 1e6)} MB`;

export async function addFiles(name) {
  const limits = await uploadLimits().catch((failure) => toast(failure.message, "bad"));
  if (!limits) return;
  const limit = `up to ${limits.files} files and ${megabytes(limits.bytes)} at a time`;
  let files = [];
  const size = () => files.reduce((sum, file) => sum + file.size, 0);

  function fields(update) {
    function onchange(event) {
      files = [...event.target.files];
      update();
    }
    const accept = "image/*,audio/*,video/*,.heic";
    const chosen = `${count(files.length, "file")}, ${megabytes(size())}`;
    return [
      !name && h("label.field", "Name", nameField()),
      h(
        "label.drop",
        h("input", { type: "file", multiple: true, required: true, accept, onchange }),
        icon(files.length ? "check" : "upload"),
        h("strong", files.length ? chosen : "Choose files, or drop them here"),
        h("small", "Photos, recordings or videos,", h("br"), limit),
      ),
    ];
  }

  ask({
    title: name ? ["Add to ", named(name)] : "Add a person",
    text: "Only the face and the speech are stored, never the whole file.",
    fields,
    verb: "Add",
    doing: "Reading the files",
    async run(form) {
      if (files.length > limits.files || size() > limits.bytes) {
        throw new Failure(`That is too much: the page takes ${limit}.`, 413);
      }
      return report(await upload(name ?? form.get("name"), files, form.has("twin")));
    },
  });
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
