// Colours and marks. The palette is Okabe and Ito's, which colour-blind readers can tell apart.
import { h } from "../ui/dom.js";
import { versionName } from "../ui/format.js";

export const MARKERS = ["circle", "square", "triangle", "diamond", "inverted_triangle", "plus"];

/** The name of a colour of styles/theme.css. @param {number} slot */
export const colourOf = (slot) => `series-${slot % MARKERS.length}`;

/**
 * A version keeps its colour from page to page, unless another one shown has taken it.
 * @param {Version[]} versions
 * @returns {Series[]}
 */
export function seriesOf(versions) {
  const taken = new Set();
  return versions.map((version) => {
    let slot = version.number - 1;
    while (taken.has(colourOf(slot)) && taken.size < MARKERS.length) slot++;
    taken.add(colourOf(slot));
    return { version, name: versionName(version), colour: colourOf(slot) };
  });
}

/**
 * A name beside its mark. Legends are made of these, so no user's text reaches the chart library.
 * @param {{ name: string, colour: string }} series
 * @param {string} shape One of MARKERS, or "area", "line" or "dashes".
 */
export function key({ name, colour }, shape = "circle") {
  const mark = h(`span.mark.${shape}`, { "--colour": `var(--${colour})` });
  return h("span.key", mark, h("bdi", name));
}

/** @param {Child[]} keys */
export const legend = (...keys) => h("div.legend", keys);
