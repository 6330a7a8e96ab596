import { key, seriesOf } from "../charts/series.js";
import { h } from "../ui/dom.js";
import { counted, fixed3, when } from "../ui/format.js";
import { badge, table, twoLines } from "../ui/parts.js";

const ENOUGH_QUERIES = 100;

/** On real queries, once the server has sampled enough of them. @param {Version} version */
export function recallOf({ plan }) {
  if (!plan || plan.method === "exact") return "Exact search";
  const sampled = Number(plan.sampled_queries) >= ENOUGH_QUERIES;
  return `Recall ${fixed3(sampled ? plan.sampled_recall : plan.measured_recall)}`;
}

/**
 * @param {Version[]} versions
 * @param {(version: Version) => Child} [actionsOf]
 */
export function versionsView(versions, actionsOf) {
  const rows = versions.map((version) => {
    const { labels, spec, report, loaded, output_dimension, create_time } = version;
    const tags = labels.map((label) => badge(label === "live" ? "accent" : "neutral", label));
    const pairs = report?.after;
    return [
      [
        h("div.row", h("strong", key(seriesOf([version])[0])), tags),
        report ? h("code.about", spec) : h("span.about", "The vectors as written"),
        report?.warnings.map((warning) => h("div.warning", warning)),
      ],
      twoLines(loaded ? recallOf(version) : "Unloaded", counted(output_dimension, "dimension")),
      pairs
        ? twoLines(
            `${fixed3(pairs.mean)} ± ${fixed3(pairs.stddev)}`,
            `from ${fixed3(report.before.mean)} ± ${fixed3(report.before.stddev)}`,
          )
        : "–",
      twoLines(
        when(create_time),
        Number(report?.rows) > 0 && `on ${counted(report?.rows, "record")}`,
      ),
      actionsOf?.(version),
    ];
  });
  return table(["Version", "Index", "Random pairs at the fit", "Made", ""], rows);
}
