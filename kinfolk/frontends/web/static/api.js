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

  /** The server has ended, or has started again with another token. */
  get isCutOff() {
    return this.status === 0 || this.status === 403;
  }
}

export async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Failure("This page has lost its connection to Kinfolk.", 0);
  });
  if (response.ok) return response;
  throw new Failure(await response.text(), response.status, response.headers.get("Kinfolk-Error"));
}

export async function call(name, parameters = {}) {
  const options = { method: "POST", body: JSON.stringify(parameters) };
  return (await request(`api/${name}`, options)).json();
}

/** Aborting `signal` hangs up, at which Kinfolk stops reading the files. */
export async function upload(name, files, twin, signal) {
  const body = new FormData();
  for (const file of files) body.append("file", file, encodeURIComponent(file.name));
  const query = new URLSearchParams({ name, twin });
  return (await request(`upload?${query}`, { method: "POST", body, signal })).json();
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
