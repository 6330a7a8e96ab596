// What stands in for content that is on its way, missing or refused.
import { fill, h } from "./dom.js";
import { notice } from "./parts.js";

/** @type {Record<string, string>} */
const ADVICE = {
  UNAVAILABLE: "Check that the server is running, and then try again.",
  PERMISSION_DENIED: "Forget this key, and enter one that may do this.",
  RESOURCE_EXHAUSTED: "Ask for less, or try again in a moment.",
  DEADLINE_EXCEEDED: "The server is busy. Try again in a moment.",
};

/** @param {string} title @param {Child[]} next What to do about it. */
export const empty = (title, ...next) => h("div.empty", h("h3", title), next);

/** The server's messages are clauses. @param {string} message */
export const sentence = (message) =>
  message.charAt(0).toUpperCase() + message.slice(1) + (/[.?]$/.test(message) ? "" : ".");

/** @param {any} error @param {Child[]} next */
export function failure(error, ...next) {
  if (error.name === "AbortError") return null;
  if (error.code === undefined) reportError(error); // A bug of the console's own.
  const advice = ADVICE[error.code];
  return notice("bad", h("p", sentence(error.message)), advice && h("p.about", advice), next);
}

/**
 * Holds the place of something that loads by itself, so that nothing else waits for it.
 * @template T
 * @param {Promise<T>} promise
 * @param {(value: T) => Child} show
 * @param {{ height?: number, slow?: string }} options `slow` says why it may take seconds.
 * @returns {HTMLElement}
 */
export function later(promise, show, { height = 20, slow } = {}) {
  const place = h(
    "div.later",
    { "aria-busy": "true", "data-slow": slow !== undefined },
    h("div.skeleton", { "--height": `${height}px` }, slow),
  );
  promise
    .then(show)
    .catch((error) => failure(error))
    .then((content) => fill(place, content).removeAttribute("aria-busy"));
  return place;
}
