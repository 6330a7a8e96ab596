// The pieces that pages are laid out with.
import { h } from "./dom.js";

/**
 * @param {{ title: Child, about?: Child, actions?: Child }} heading
 * @param {Child[]} body
 * @returns {HTMLElement}
 */
export function card({ title, about, actions }, ...body) {
  return h(
    "section.card",
    h(
      "header",
      h("div", h("h2", title), about && h("p.about", about)),
      actions && h("div.row", actions),
    ),
    body,
  );
}

/** Side by side where there is room. @param {Child[]} children */
export const columns = (...children) => h("div.columns", children);

/** Each tone has its own sign as well as its own colour. @param {Tone} tone @param {Child} text */
export const badge = (tone, text) => h(`span.badge.${tone}`, text);

/** @param {Tone} tone @param {Child[]} body */
export function notice(tone, ...body) {
  return h(`div.notice.${tone}`, { role: tone === "bad" ? "alert" : "status" }, h("div", body));
}

/** @param {string} line What to type into a shell. */
export const command = (line) => h("code.command", line);

/** @param {Child} main @param {Child} detail */
export const twoLines = (main, detail) => [h("div", main), detail && h("div.about", detail)];

/** A bar filled to `share`, which repeats a figure beside it. @param {number} share */
export function meter(share) {
  return h("span.meter", { "--share": Math.min(1, Math.max(0, share)), "aria-hidden": "true" });
}

/**
 * A table. On a narrow window each row becomes a block, and each cell shows its heading.
 * @param {string[]} headings One that starts with ">" is over numbers.
 * @param {Child[][]} rows The first cell of each names the row.
 */
export function table(headings, rows) {
  const names = headings.map((heading) => heading.replace(/^>/, ""));
  const kinds = headings.map((heading) => (heading.startsWith(">") ? ".number" : ""));
  /** @param {Child} content @param {number} i */
  const cell = (content, i) =>
    i === 0
      ? h("th", { scope: "row" }, content)
      : h(`td${kinds[i]}`, { "data-heading": names[i] }, content);
  const head = names.map((name, i) => h(name ? `th${kinds[i]}` : "td", name));
  const body = rows.map((row) => h("tr", row.map(cell)));
  return h("div.table", h("table", h("thead", h("tr", head)), h("tbody", body)));
}
