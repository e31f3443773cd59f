// Requests to the household. Addresses are relative, so each carries the token that the page's has.

const TWIN_OPTION = "pass --twin";

export class Failure extends Error {
  constructor(message, status) {
    super(message.replaceAll(TWIN_OPTION, "tick the box below"));
    this.status = status;
    /** The face or the voice is a member's, unless the user says that it is their twin's. */
    this.mayBeTwin = message.includes(TWIN_OPTION);
  }

  /** The server has ended, or has started again with another token. */
  get isCutOff() {
    return this.status === 0 || this.status === 403;
  }
}

export async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Failure("Kinfolk did not answer. Is “kinfolk ui” still running?", 0);
  });
  if (!response.ok) throw new Failure(await response.text(), response.status);
  return response;
}

export async function call(name, parameters = {}) {
  const options = { method: "POST", body: JSON.stringify(parameters) };
  return (await request(`api/${name}`, options)).json();
}

export async function upload(name, files, twin) {
  const body = new FormData();
  for (const file of files) body.append("file", file);
  const query = new URLSearchParams({ name, twin });
  return (await request(`upload?${query}`, { method: "POST", body })).json();
}

export const uploadLimits = async () => (await request("upload")).json();
export const sampleAddress = (id) => `samples/${id}`;
export const snippetAddress = (id, number) => `snippets/${id}/${number}`;
