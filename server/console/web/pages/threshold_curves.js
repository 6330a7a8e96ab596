// What labelled queries say of each z.
import { refresh } from "../app/route.js";
import { curvesChart } from "../charts/curves.js";
import { key, legend } from "../charts/series.js";
import { form } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { fixed2, fixed3, percent } from "../ui/format.js";
import { card } from "../ui/parts.js";
import { empty, later } from "../ui/states.js";

// Further out, precision rests on a handful of hits and its curve is noise.
const FEWEST_ANSWERED = 0.01;

/** @typedef {import("../charts/marker.js").Marker} Marker */

/** @param {{ x: number[] }[]} curves @param {string} label */
function axesFor(curves, label) {
  const zs = curves.flatMap((curve) => curve.x);
  const [low, high] = [Math.min(...zs), Math.max(...zs)];
  return {
    x: { label: "z", range: /** @type {[number, number]} */ ([low - 0.1, high + 0.1]) },
    y: { label, range: /** @type {[number, number]} */ ([0, 1.02]), format: "0%" },
    nameX: (/** @type {number} */ z) => `z ${fixed2(z)}`,
    nameY: percent,
  };
}

/**
 * @param {Series[]} series
 * @param {Promise<ThresholdPoint[]>[]} labelled
 * @param {SetSummary} set
 * @param {Marker} marker
 */
export function precisionCard(series, labelled, set, marker) {
  /** @param {ThresholdPoint[][]} all */
  function draw(all) {
    const curves = all.flatMap((points, i) => {
      const kept = points.filter(({ answered }, n) => n === 0 || answered >= FEWEST_ANSWERED);
      const { name, colour } = series[i];
      const x = kept.map(({ z }) => z);
      return [
        { name: `${name} precision`, colour, x, y: kept.map(({ precision }) => precision ?? NaN) },
        { name: `${name} recall`, colour, x, y: kept.map(({ recall }) => recall), dashed: true },
      ];
    });
    const drawMore = marker.draw.bind(marker);
    return curvesChart(curves, {
      ...axesFor(curves, "Share"),
      description: "Precision and recall by z",
      drawMore,
    });
  }
  return card(
    {
      title: "Precision and recall",
      about: [`Of the first ${set.measure.k} hits of the set `, h("code", set.name), "."],
    },
    later(Promise.all(labelled), draw, {
      height: 250,
      slow: "Searching with the labelled queries…",
    }),
    legend(
      series.map((one) => key(one)),
      key({ name: "Precision", colour: "muted" }, "line"),
      key({ name: "Recall", colour: "muted" }, "dashes"),
    ),
  );
}

/** @param {{ series: Series, curve: ProbabilityCurve }[]} fitted @param {Marker} marker */
function calibrationChart(fitted, marker) {
  const curves = fitted.map(({ series, curve: { points } }) => ({
    ...series,
    x: points.map(({ z }) => z),
    y: points.map(({ probability }) => probability),
  }));
  return curvesChart(curves, {
    ...axesFor(curves, "Probability of relevance"),
    description: "The probability that a hit is relevant, by z",
    drawMore(figure, colour) {
      for (const [i, { series, curve }] of fitted.entries()) {
        const color = colour(series.colour);
        const [y1, y2] = [curve.points.map(({ low }) => low), curve.points.map(({ high }) => high)];
        figure.varea({ x: curves[i].x, y1, y2, fill_color: color, fill_alpha: 0.18 });
        const [x, y] = [curve.observed.map(({ z }) => z), curve.observed.map(({ share }) => share)];
        figure.scatter({ x, y, size: 6, line_color: color, fill_color: colour("card") });
      }
      marker.draw(figure, colour);
    },
  });
}

/** @param {Context} context @param {Series[]} missing @param {SetSummary} set */
function calibrateButtons(context, missing, set) {
  const buttons = missing.map(({ name, version }) =>
    h("button", { value: version.number }, `Calibrate ${name}`),
  );
  return form(
    (_, version) => context.change("FitProbability", { version, set: set.name }).then(refresh),
    buttons,
  );
}

/** @param {Context} context @param {Series[]} series @param {SetSummary | undefined} set @param {Marker} marker */
export function calibrationCard(context, series, set, marker) {
  /** @param {{ curve?: ProbabilityCurve }[]} replies */
  function draw(replies) {
    const fitted = replies.flatMap(({ curve }, i) => (curve ? [{ series: series[i], curve }] : []));
    const missing = series.filter((_, i) => !replies[i].curve);
    const buttons = set && missing.length > 0 && calibrateButtons(context, missing, set);
    if (fitted.length === 0) {
      const next = set
        ? "Fit a curve, and that version's hits carry a probability."
        : "It needs labelled queries, or feedback on hits.";
      return empty("Not calibrated", h("p", next), buttons);
    }
    const keys = fitted.map(({ series: { name, colour }, curve }) => {
      const other = curve.baseline.kind !== "BASELINE_KIND_CORPUS" ? ", z of another baseline" : "";
      return key(
        { name: `${name}: error ${fixed3(curve.calibration_error)}${other}`, colour },
        "line",
      );
    });
    return [calibrationChart(fitted, marker), legend(keys), buttons];
  }
  const replies = series.map(({ version }) =>
    context.read("GetProbability", { version: `${version.number}` }),
  );
  return card(
    {
      title: "Calibration",
      about: "The fitted curve with its 95% band. Circles are what the labels showed.",
    },
    later(Promise.all(replies), draw, { height: 250 }),
  );
}
