// What an evaluation or a tuning found. The console and the report both show it.
import { h } from "../ui/dom.js";
import {
  counted,
  fixed3,
  measureName,
  methodOf,
  percent,
  pValue,
  roughPercent,
  signed,
} from "../ui/format.js";
import { interval, reachOf } from "../ui/interval.js";
import { badge, columns, notice, table, twoLines } from "../ui/parts.js";
import { sentence } from "../ui/states.js";

/** @param {VariantReport} variant */
function nameOf({ version, spec, collection }) {
  return [collection, version > 0 && `v${version}`, methodOf(spec)].filter(Boolean).join(" ");
}

/** @param {VariantReport} variant @param {string} metric */
const figureOf = ({ figures }, metric) => figures[metric.replace("METRIC_", "").toLowerCase()];

/** @param {PairedDifference} difference */
export const asInterval = ({ mean, low, high }) => ({ estimate: mean, low, high });

/** @param {PairedDifference} difference @returns {[Tone, string]} */
function standingOf({ low, high }) {
  if (low > 0) return ["good", "Better"];
  return high < 0 ? ["bad", "Worse"] : ["neutral", "No clear difference"];
}

/** @param {string} title @param {QueryChange[]} changes */
function changesList(title, changes) {
  const items = changes.map(({ query, text, before, after }) =>
    h(
      "li",
      h("div.clip", h("bdi", text), text && " ", h("code.about", query)),
      h("span.about", `${fixed3(before)} → ${fixed3(after)}`),
      h("strong", signed(after - before)),
    ),
  );
  return h(
    "div",
    h("h4", title),
    items.length > 0 ? h("ol.changes", items) : h("p.about", "None."),
  );
}

/** @param {EvaluationReport} report @param {VariantReport} variant @param {number} reach */
function variantSection({ variants: [first], measure, confidence }, variant, reach) {
  const main = variant.differences.find(({ metric }) => metric === measure.metric);
  const rows = variant.differences.map((difference) => {
    const name = measureName({ ...measure, metric: difference.metric });
    return [
      difference === main ? h("strong", name) : name,
      fixed3(figureOf(first, difference.metric)),
      fixed3(figureOf(variant, difference.metric)),
      interval(asInterval(difference), reach, standingOf(difference)[0]),
      pValue(difference.p_value),
    ];
  });
  const change = `Difference, with its ${roughPercent(confidence)} interval`;
  const changed = variant.gained.length + variant.lost.length > 0;
  return h(
    "section.variant",
    h("h3", `${nameOf(variant)} against ${nameOf(first)}`, main && badge(...standingOf(main))),
    h(
      "p.about",
      h("code", variant.spec),
      changed && ` keeps ${percent(variant.overlap)} of the hits.`,
    ),
    table(["Metric", `>${nameOf(first)}`, `>${nameOf(variant)}`, change, ">p"], rows),
    changed &&
      columns(
        changesList("Queries that gained most", variant.gained),
        changesList("Queries that lost most", variant.lost),
      ),
  );
}

/** @param {EvaluationReport} report */
function loneVariant({ variants: [only], measure }) {
  const rows = Object.entries(only.figures).map(([metric, value]) => [
    measureName({ ...measure, metric: `METRIC_${metric.toUpperCase()}` }),
    fixed3(value),
  ]);
  return table(["Metric", `>${nameOf(only)}`], rows);
}

/** @param {EvaluationReport} report */
export function comparisonView(report) {
  const { set, queries, pairs, held_out, tuning, variants } = report;
  const others = variants.slice(1);
  const reach = reachOf(others.flatMap(({ differences }) => differences.map(asInterval)));
  const judged = [
    queries > 0 && counted(queries, "query", "queries"),
    pairs > 0 && counted(pairs, "pair"),
  ].filter(Boolean);
  return [
    tuning &&
      notice(
        "neutral",
        twoLines(["Tuning chose ", h("code", tuning.spec)], sentence(tuning.reason)),
      ),
    h(
      "p.about",
      `Exact search on ${judged.join(" and ")}`,
      set.name && [" of the set ", h("code", set.name)],
      held_out ? ": the half that nothing was chosen or learned on." : ".",
      report.stored_set && " These labels were stored, and gate promotions.",
    ),
    others.length > 0
      ? others.map((variant) => variantSection(report, variant, reach))
      : loneVariant(report),
  ];
}
