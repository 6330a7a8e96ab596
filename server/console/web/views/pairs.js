import { histogramsChart } from "../charts/histograms.js";
import { key, legend } from "../charts/series.js";
import { h } from "../ui/dom.js";
import { columns } from "../ui/parts.js";

/** Whether a version's random pairs have a spread to measure z in. @param {Pairs} pairs */
export const hasZ = ({ statistics }) => statistics.baseline.max_z !== undefined;

/**
 * The same pairs by cosine, where versions cannot be compared, and by z, where they can.
 * @param {Pairs[]} measured Each has a z.
 * @param {boolean} [log]
 * @param {Record<"cosine" | "z", import("../charts/marker.js").Marker>} [markers]
 */
export function pairsView(measured, log, markers) {
  const keys = measured.map(({ series: { name, colour }, relevant }) => [
    key({ name: `${name}: random`, colour }, "area"),
    relevant && key({ name: `relevant${relevant.held_out ? " (held out)" : ""}`, colour }, "line"),
  ]);
  return [
    columns(
      histogramsChart(measured, "cosine", { log, marker: markers?.cosine }),
      histogramsChart(measured, "z", { log, marker: markers?.z }),
    ),
    legend(keys.map((pair) => h("span.row", pair))),
  ];
}
