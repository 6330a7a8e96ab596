import { h } from "../ui/dom.js";
import { counted, fixed2 } from "../ui/format.js";
import { chart } from "./chart.js";
import { key } from "./series.js";

const LOWEST_HEIGHT = 1e-6; // Where a logarithmic axis ends.

/**
 * A histogram's bins on the chart's axis, each as high as its share of the tallest.
 * @param {Histogram} histogram
 * @param {(cosine: number) => number} toAxis
 */
function binsOf({ low, high, counts }, toAxis) {
  const width = Math.max(high - low, 0.01) / counts.length;
  const tallest = Math.max(...counts.map(Number));
  return counts.map((count, i) => ({
    left: toAxis(low + i * width),
    right: toAxis(low + (i + 1) * width),
    height: Math.max(Number(count) / tallest, LOWEST_HEIGHT),
    count,
  }));
}

/** @param {ReturnType<typeof binsOf>} bins */
function outlineOf(bins) {
  const x = bins.flatMap(({ left, right }) => [left, right]);
  const y = bins.flatMap(({ height }) => [height, height]);
  return { x: [x[0], ...x, x[x.length - 1]], y: [LOWEST_HEIGHT, ...y, LOWEST_HEIGHT] };
}

/**
 * Random pairs filled and relevant pairs outlined, for several versions at once.
 * @param {Pairs[]} measured
 * @param {"cosine" | "z"} unit
 * @param {{ log?: boolean, marker?: import("./marker.js").Marker }} options
 */
export function histogramsChart(measured, unit, { log, marker } = {}) {
  const shapes = measured.flatMap(({ series, statistics, relevant }) => {
    const { mean, stddev } = statistics.baseline;
    /** @param {number} cosine */
    const toAxis = (cosine) => (unit === "z" ? (cosine - mean) / stddev : cosine);
    const random = { series, filled: true, bins: binsOf(statistics.histogram, toAxis) };
    if (!relevant) return [random];
    return [random, { series, filled: false, bins: binsOf(relevant.histogram, toAxis) }];
  });
  const edges = shapes.flatMap(({ bins }) => [bins[0].left, bins[bins.length - 1].right]);
  const [low, high] = [Math.min(...edges), Math.max(...edges)];
  const margin = 0.02 * (high - low);
  const label = unit === "z" ? "z: standard deviations above random pairs" : "Cosine";
  return chart({
    description: `Histograms of pairs by ${unit}`,
    x: { label, range: [low - margin, high + margin] },
    y: log ? { label: "Of the peak", range: [LOWEST_HEIGHT, 2], log } : { range: [0, 1.06] },
    draw(figure, colour) {
      const outlines = shapes.map(({ bins }) => outlineOf(bins));
      figure.patches({
        xs: outlines.map(({ x }) => x),
        ys: outlines.map(({ y }) => y),
        color: shapes.map(({ series }) => colour(series.colour)),
        fill_alpha: shapes.map(({ filled }) => (filled ? 0.38 : 0)),
        line_alpha: shapes.map(({ filled }) => (filled ? 0 : 1)),
        line_width: 1.75,
      });
      marker?.draw(figure, colour);
    },
    explain({ x }) {
      const rows = shapes.flatMap(({ series, filled, bins }) => {
        const bin = bins.find(({ left, right }) => left <= x && x < right);
        if (!bin) return [];
        const pairs = counted(bin.count, filled ? "random pair" : "relevant pair");
        return h("div.pair", key(series, filled ? "area" : "line"), pairs);
      });
      return rows.length > 0 && [h("strong", `Near ${unit} ${fixed2(x)}`), rows];
    },
  });
}
