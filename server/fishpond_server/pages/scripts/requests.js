// Asking the pages' own server.

const PATIENCE_MS = 30000;

export class Refused extends Error {
  /** @param {number} status */
  constructor(status) {
    super(`The server answered ${status}.`);
    this.status = status;
  }
}

/**
 * Throws Refused for an answer that is an error, and something else for no answer.
 * @param {string | URL} address
 * @param {object} [body] To post, as JSON.
 */
export async function request(address, body) {
  const posted = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS), ...posted });
  if (!response.ok) throw new Refused(response.status);
  return response;
}

/**
 * @param {string} address
 * @param {object} [body]
 */
export const requestJson = async (address, body) => (await request(address, body)).json();

/** @param {number} ms */
export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
