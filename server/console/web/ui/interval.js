import { h } from "./dom.js";
import { signed } from "./format.js";

/** @typedef {{ estimate: number, low: number, high: number }} Interval */

/** How far from zero the intervals that share a scale reach. @param {Interval[]} intervals */
export function reachOf(intervals) {
  return Math.max(1e-9, ...intervals.flatMap(({ low, high }) => [-low, high]));
}

/**
 * A difference with its interval, drawn against zero and written out.
 * @param {Interval} difference
 * @param {number} reach
 * @param {Tone} tone
 * @param {typeof signed} format
 */
export function interval({ estimate, low, high }, reach, tone, format = signed) {
  const at = (/** @type {number} */ value) => `${50 + (47 * value) / reach}%`;
  const places = { "--low": at(low), "--estimate": at(estimate), "--high": at(high) };
  return h(
    `div.interval.${tone}`,
    h("span.track", { ...places, "aria-hidden": "true" }, h("span.range"), h("span.point")),
    h("strong", format(estimate)),
    h("span.about", `${format(low)} to ${format(high)}`),
  );
}
