import { h } from "../ui/dom.js";
import { chart } from "./chart.js";
import { key } from "./series.js";

/**
 * @typedef {object} Curve
 * @property {string} name
 * @property {string} colour
 * @property {number[]} x Rising.
 * @property {number[]} y
 * @property {boolean} [dashed]
 */

/** The place of the value nearest to `wanted`. @param {number[]} values @param {number} wanted */
function nearest(values, wanted) {
  const distances = values.map((value) => Math.abs(value - wanted));
  return distances.indexOf(Math.min(...distances));
}

/**
 * Lines, with a tooltip that reads each of them at the pointer.
 * @param {Curve[]} curves
 * @param {Pick<import("./chart.js").Drawing, "description" | "x" | "y"> & {
 *   nameX: (x: number) => string,
 *   nameY: (y: number) => string,
 *   guide?: { x: number[], y: number[] },
 *   drawMore?: import("./chart.js").Drawing["draw"],
 * }} options
 */
export function curvesChart(curves, { nameX, nameY, guide, drawMore, ...axes }) {
  return chart({
    ...axes,
    draw(figure, colour) {
      // Each renderer takes milliseconds to set up, so one draws every line.
      const lines = guide ? [{ ...guide, colour: "muted", dashed: true }, ...curves] : curves;
      figure.multi_line({
        xs: lines.map(({ x }) => x),
        ys: lines.map(({ y }) => y),
        line_color: lines.map((line) => colour(line.colour)),
        line_dash: lines.map(({ dashed }) => (dashed ? "dashed" : "solid")),
        line_width: lines.map((line) => (line.colour === "muted" ? 1 : 2)),
      });
      drawMore?.(figure, colour);
    },
    explain(pointer) {
      const everyX = curves.flatMap((curve) => curve.x);
      const x = everyX[nearest(everyX, pointer.x)];
      const rows = curves.flatMap((curve) => {
        const y = curve.y[nearest(curve.x, x)];
        if (x > Math.max(...curve.x) || Number.isNaN(y)) return [];
        return h("div.pair", key(curve, curve.dashed ? "dashes" : "line"), nameY(y));
      });
      return rows.length > 0 && [h("strong", nameX(x)), rows];
    },
  });
}
