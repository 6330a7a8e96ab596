// Calls to the server's HTTP API.
import { askForKey, storedKey } from "./key.js";

/** Replies that carry payloads, whose integers may be past what a double holds. */
const WITH_PAYLOADS = ["Search", "Scroll", "Get"];

export class ApiError extends Error {
  /** @param {string} code A gRPC status's name. @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** Parses JSON so that JSON.stringify gives every integer back as written. @param {string} text */
export function parseExactly(text) {
  /** @param {string} _ @param {unknown} value @param {{ source?: string }} [context] */
  const keep = (_, value, context) =>
    !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "")
      ? JSON.rawJSON(context?.source)
      : value;
  return JSON.parse(text, keep);
}

/**
 * @param {string} method
 * @param {object} request
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function call(method, request, signal) {
  const key = storedKey();
  const headers = new Headers({ "Content-Type": "application/json" });
  if (key) headers.set("Authorization", `Bearer ${key}`);
  const options = { method: "POST", headers, body: JSON.stringify(request), signal };
  let response, reply;
  try {
    response = await fetch(`v1/${method}`, options);
    reply = (WITH_PAYLOADS.includes(method) ? parseExactly : JSON.parse)(await response.text());
  } catch {
    signal?.throwIfAborted();
    throw new ApiError("UNAVAILABLE", "the server did not answer");
  }
  if (response.ok) return reply;
  if (reply.code !== "UNAUTHENTICATED") throw new ApiError(reply.code, reply.message);
  if (storedKey() === key) await askForKey(Boolean(key));
  return call(method, request, signal);
}

/** @type {Promise<unknown>[]} */
const slowLanes = [Promise.resolve(), Promise.resolve()];

/**
 * As `call`, but two at a time. A browser opens only six connections to a server, and slow calls
 * must leave some of them to quick ones.
 * @type {typeof call}
 */
export function callSlowly(method, request, signal) {
  const reply = Promise.resolve(slowLanes.shift()).then(() => call(method, request, signal));
  slowLanes.push(reply.catch(() => {}));
  return reply;
}

/**
 * Calls `step` until `signal` aborts, or until it returns no pause to make before the next call.
 * @param {AbortSignal} signal
 * @param {() => Promise<number | undefined>} step
 */
export async function poll(signal, step) {
  while (!signal.aborted) {
    const pause = await step();
    if (pause === undefined) return;
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}
