// One request to vetsh, and the two ways in which it can fail.

/** For the rest of a reply that has begun to arrive. */
const READING_MILLISECONDS = 60_000;

/** vetsh said no. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
    this.isLockout = status === 401 || status === 403;
  }
}

/** No reply came from vetsh, so there is no telling whether it got the request. */
export class Unreachable extends Error {
  /** @param {boolean} [isStranger] Some other program replied. */
  constructor(isStranger = false) {
    super("vetsh does not answer.");
    this.isStranger = isStranger;
  }
}

/** @typedef {{ patience: number, pass?: string, signal?: AbortSignal }} Terms `patience` is for the reply's start. */

/**
 * @param {string} route
 * @param {object} body
 * @param {Terms} terms
 */
export async function post(route, body, { patience, pass, signal }) {
  const request = new AbortController();
  const giveUp = () => request.abort();
  const fail = () => Promise.reject(new Unreachable());
  let timer = setTimeout(giveUp, signal?.aborted ? 0 : patience);
  signal?.addEventListener("abort", giveUp);
  try {
    const response = await fetch(`api/${route}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...(pass && { Authorization: `Bearer ${pass}` }) },
      body: JSON.stringify(body),
      redirect: "error",
      signal: request.signal,
    }).catch(fail);
    // With 502 and above, a proxy says that it cannot reach vetsh.
    if (!response.headers.has("x-vetsh")) throw new Unreachable(response.status < 502);
    clearTimeout(timer);
    timer = setTimeout(giveUp, READING_MILLISECONDS);
    if (!response.ok) throw new Refusal(response.status, await response.text().catch(fail));
    return await response.json().catch(fail);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  }
}
