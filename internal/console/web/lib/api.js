// The token is kept in the browser's storage, which unlike a cookie belongs to one port.

export class Failure extends Error {
  /** @param {number} status 0 if the console did not answer @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {"localStorage" | "sessionStorage"} storage @param {string} name @param {string} [value] @returns {string} */
export function stored(storage, name, value) {
  try {
    if (value !== undefined) window[storage].setItem(name, value);
    return window[storage].getItem(name) ?? "";
  } catch { // the browser is set to keep nothing
    return "";
  }
}

// A tab gets the token from the link, or from the console's own tab that opened it. One that another
// site opens stays locked, since that site could put its buttons under a click.
const openedFromHere = document.referrer.startsWith(location.origin + "/");
let token = stored("sessionStorage", "token") || (openedFromHere ? stored("localStorage", "token") : "");

/** @param {string} path @param {RequestInit} init @param {string} key @returns {Promise<any>} */
async function call(path, init, key = token) {
  if (!/^\w+$/.test(key)) throw new Failure(401, "There is no token.");
  let reply, value;
  try {
    reply = await fetch("/api/" + path, { ...init, headers: { Authorization: "Bearer " + key } });
    value = await reply.json();
  } catch {
    throw new Failure(0, "The console does not answer.");
  }
  if (!reply.ok) throw new Failure(reply.status, String(value.error));
  return value;
}

/** Keeps a token only if it works, or any page could lock the person out with a link. @param {string} offered */
export async function useToken(offered) {
  await call("token", {}, offered);
  token = offered;
  stored("sessionStorage", "token", token);
  stored("localStorage", "token", token);
}

/** @param {string} path @param {Record<string, string>} query @param {AbortSignal} [signal] */
export const get = (path, query = {}, signal) => call(path + "?" + new URLSearchParams(query), { signal });

/** @param {string} path @param {object} order */
export const post = (path, order) => call(path, { method: "POST", body: JSON.stringify(order) });

/** @param {unknown} error */
export const messageOf = error => (error instanceof Error ? error.message : String(error));

/**
 * Calls step now, and again a pause after each call has ended, until left is aborted.
 * A step may return the next pause. Failed is told of each error, and of each success with undefined.
 * @param {number} pause @param {AbortSignal} left
 * @param {() => Promise<number | void>} step @param {(error: unknown) => void} failed
 */
export async function poll(pause, left, step, failed) {
  while (!left.aborted) {
    let next = pause;
    try {
      next = await step() ?? pause;
      if (!left.aborted) failed(undefined);
    } catch (error) {
      if (!left.aborted) failed(error);
    }
    await new Promise(resolve => setTimeout(resolve, next));
  }
}
