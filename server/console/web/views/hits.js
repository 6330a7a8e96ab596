import { h } from "../ui/dom.js";
import { fixed2, fixed3, percent } from "../ui/format.js";
import { badge, meter } from "../ui/parts.js";

const FIELDS_SHOWN = 4;

/** @param {Record<string, unknown> | null | undefined} payload */
function fieldsOf(payload) {
  const fields = Object.entries(payload ?? {}).map(([name, value]) =>
    h(
      "span.datum",
      h("bdi.about", name),
      " ",
      h("bdi", typeof value === "string" ? value : JSON.stringify(value)),
    ),
  );
  const rest = fields.splice(FIELDS_SHOWN);
  return [fields, rest.length > 0 && h("details", h("summary", `${rest.length} more`), rest)];
}

/** A record, with a link that searches from it. @param {StoredRecord} record @param {string} href */
export function recordView({ id, text, payload }, href) {
  return h(
    "div.record",
    h("a", { href, dir: "auto" }, text || id),
    h("div.data", text && h("code.about", id), fieldsOf(payload)),
  );
}

/** @param {number} rank @param {number} otherRank -1 if the other version did not find it. */
function movement(rank, otherRank) {
  if (otherRank < 0) return badge("accent", "only here");
  const places = otherRank - rank;
  const title = `Number ${otherRank + 1} under the other version`;
  return (
    places !== 0 && h("span.about", { title }, `${places > 0 ? "↑" : "↓"} ${Math.abs(places)}`)
  );
}

/**
 * @param {Hit[]} hits
 * @param {Hit[] | undefined} others The other version's.
 * @param {(id: string) => string} linkFor
 */
export function hitsView(hits, others, linkFor) {
  const highest = Math.max(...[...hits, ...(others ?? [])].map(({ z }) => z ?? 0));
  const items = hits.map((hit, rank) =>
    h(
      "li",
      recordView(hit, linkFor(hit.id)),
      h(
        "div.move",
        others &&
          movement(
            rank,
            others.findIndex(({ id }) => id === hit.id),
          ),
      ),
      h(
        "div.score",
        h("strong", `z ${fixed2(hit.z)}`),
        meter((hit.z ?? 0) / highest || 0),
        h("span.about", `cosine ${fixed3(hit.cosine)}`),
        hit.probability !== undefined && h("span.about", `${percent(hit.probability)} likely`),
      ),
    ),
  );
  return h("ol.hits", items);
}
