// Requests to the household. Addresses are relative, so each carries the token that the page's has.

export class Failure extends Error {
  /** `kind` is the name of the error's class in Kinfolk. */
  constructor(message, status, kind = null) {
    super(message);
    Object.assign(this, { status, kind });
  }

  /** The face or the voice is a member's, unless the user says that it is their twin's. */
  get mayBeTwin() {
    return this.kind === "LookalikeError";
  }

  /** Kinfolk closed this way in while it worked on the request. */
  get wasClosed() {
    return this.kind === "ClosedError";
  }

  /** Kinfolk cannot be reached, or no longer lets this page in. */
  get isCutOff() {
    return this.status === 0 || this.status === 403;
  }
}

const lost = (kind) => new Failure("This page has lost its connection to Kinfolk.", 0, kind);

/** A refusal with no `kind` may be a proxy's, such as Home Assistant's, whose words help nobody. */
function refusal(text, status, kind) {
  if (kind === "ClosedError") return lost(kind);
  if (kind) return new Failure(text, status, kind);
  if (status >= 502) return lost();
  if (status === 401) return new Failure("The login has run out. Load this page again.", 403);
  if (status === 413)
    return new Failure("That is too large for a proxy on the way to Kinfolk.", 413);
  return new Failure(text, status);
}

export async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw lost();
  });
  if (response.ok) return response;
  throw refusal(await response.text(), response.status, response.headers.get("Kinfolk-Error"));
}

/** Aborting `signal` hangs up, at which Kinfolk stops the work. */
export async function post(address, parameters, signal) {
  const options = { method: "POST", body: JSON.stringify(parameters), signal };
  return (await request(address, options)).json();
}

export const call = (name, parameters = {}, signal) => post(`api/${name}`, parameters, signal);

/** `onprogress(share)` tells how much has been sent, which `fetch` cannot. */
export function upload(name, files, twin, signal, onprogress) {
  const body = new FormData();
  for (const file of files) body.append("file", file, encodeURIComponent(file.name));
  return new Promise((resolve, reject) => {
    if (signal.aborted) throw lost();
    const sending = new XMLHttpRequest();
    sending.open("POST", `upload?${new URLSearchParams({ name, twin })}`);
    sending.upload.onprogress = ({ loaded, total }) => onprogress?.(loaded / total);
    sending.onloadend = () => {
      const { status, responseText } = sending;
      if (status === 200) resolve(JSON.parse(responseText));
      else if (!status) reject(lost());
      else reject(refusal(responseText, status, sending.getResponseHeader("Kinfolk-Error")));
    };
    signal.addEventListener("abort", () => sending.abort());
    sending.send(body);
  });
}

/** Requests go by name, and a name may have passed to somebody else since it was shown. */
export async function stillCalled({ id, person }) {
  const everyone = await call("people.everyone");
  if (everyone.some((known) => known.id === id && known.person === person)) return person;
  throw new Failure(`${person} has since been renamed or forgotten. Nothing changed.`, 409);
}

export const uploadLimits = async () => (await request("upload")).json();
export const sampleAddress = (id) => `samples/${id}`;
export const snippetAddress = (id, number) => `snippets/${id}/${number}`;
