import { percent, roughPercent } from "../ui/format.js";
import { curvesChart } from "./curves.js";

const AXIS_TICKS = [1, 3, 10, 30, 100, 300, 1000, 3000];

/** @typedef {{ series: Series, diagnosis: Diagnosis }[]} Diagnosed */

/** @param {Diagnosed} diagnosed @param {(diagnosis: Diagnosis) => number[]} valuesOf */
function curvesOf(diagnosed, valuesOf) {
  return diagnosed.map(({ series, diagnosis }) => {
    const y = valuesOf(diagnosis);
    return { ...series, x: y.map((_, i) => i + 1), y };
  });
}

/** @param {Diagnosed} diagnosed */
const axesOf = (diagnosed) => Math.max(2, ...diagnosed.map((d) => d.diagnosis.dimension));

/** Each axis's share of the variance. @param {Diagnosed} diagnosed */
export function spectrumChart(diagnosed) {
  const curves = curvesOf(diagnosed, ({ eigenvalues, rank, cumulative_explained_variance }) =>
    eigenvalues.slice(0, rank).map((v) => (v / eigenvalues[0]) * cumulative_explained_variance[0]),
  );
  const axes = axesOf(diagnosed);
  const widest = Math.max(...curves.map((curve) => curve.y[0]));
  return curvesChart(curves, {
    description: "The share of the variance along each axis, widest first",
    x: {
      label: "Axis, widest first",
      range: [1, axes],
      log: true,
      ticks: AXIS_TICKS,
      format: "0,0",
    },
    // Axes that hold only rounding error would flatten the rest.
    y: { label: "Share", range: [0.02 / axes, 2 * widest], log: true, format: "0.[000]%" },
    nameX: (x) => `Axis ${x}`,
    nameY: roughPercent,
    guide: { x: [1, axes], y: [1 / axes, 1 / axes] },
  });
}

/** @param {Diagnosed} diagnosed */
export function cumulativeChart(diagnosed) {
  const axes = axesOf(diagnosed);
  const curves = curvesOf(diagnosed, (diagnosis) => diagnosis.cumulative_explained_variance);
  return curvesChart(curves, {
    description: "The share of the variance in the widest axes together",
    x: { label: "Axes", range: [0, axes] },
    y: { label: "Share", range: [0, 1.02], format: "0%" },
    nameX: (x) => `The widest ${x}`,
    nameY: percent,
    guide: { x: [0, axes], y: [0, 1] },
  });
}
