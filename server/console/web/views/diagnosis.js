// How vectors crowd. The console and the report both show these.

import { projectionChart } from "../charts/projection.js";
import { key, legend } from "../charts/series.js";
import { cumulativeChart, spectrumChart } from "../charts/spectrum.js";
import { h } from "../ui/dom.js";
import { fixed3, percent, rough, whole } from "../ui/format.js";
import { badge, card, columns, meter } from "../ui/parts.js";
import { later } from "../ui/states.js";

/** @type {Record<string, [Tone, string]>} */
const CAUSES = {
  CAUSE_NEITHER: ["good", "Well spread"],
  CAUSE_MEAN: ["warn", "Large mean"],
  CAUSE_DOMINANT_AXES: ["warn", "Dominant axes"],
  CAUSE_BOTH: ["warn", "Large mean, dominant axes"],
};

/** @param {Diagnosis} diagnosis */
export const causeBadge = ({ cause }) => badge(...CAUSES[cause]);

/** @param {string} name @param {string} value @param {string} about @param {number} share */
function figure(name, value, about, share) {
  return h(
    "div",
    h("dt", name),
    h("dd", h("span", h("strong", value), " ", h("span.about", about)), meter(share)),
  );
}

/** @param {Diagnosis} diagnosis */
function figuresOf(diagnosis) {
  const { mean_vector_norm: mean, average_norm, participation_ratio: used, dimension } = diagnosis;
  const [widest] = diagnosis.cumulative_explained_variance;
  return h(
    "dl.figures",
    figure("Norm of the mean", fixed3(mean), `of ${rough(average_norm)}`, mean / average_norm),
    figure("Directions in use", whole(used), `of ${whole(dimension)}`, used / dimension),
    figure("Widest axis", percent(widest), "of variance", widest),
  );
}

/**
 * @typedef {object} Subject
 * @property {Series} series
 * @property {Promise<Diagnosis>} diagnosis
 * @property {Promise<Projection>} projection
 * @property {string} [slow] Why its diagnosis may take seconds.
 */

/** @param {Subject} subject @param {boolean} centred */
function subjectCard({ series, diagnosis, projection, slow }, centred) {
  const live = series.version.labels.includes("live") && badge("accent", "live");
  const picture = later(projection, (points) => projectionChart(series, points, centred), {
    height: 280,
  });
  /** @param {Diagnosis} found */
  const findings = (found) => [
    figuresOf(found),
    h("p.reading", causeBadge(found), " ", found.reading),
  ];
  const element = card(
    { title: [key(series), live] },
    h("div.portrait", picture, later(diagnosis, findings, { height: 280, slow })),
  );
  element.style.setProperty("--colour", `var(--${series.colour})`);
  return element;
}

/** @param {Subject[]} subjects @param {boolean} centred Whether their projections are. */
export function diagnosisView(subjects, centred) {
  // Each card shows its own failure, so the charts draw whatever is left.
  const diagnosed = Promise.allSettled(
    subjects.map(async ({ series, diagnosis }) => ({ series, diagnosis: await diagnosis })),
  ).then((all) => all.flatMap((one) => (one.status === "fulfilled" ? [one.value] : [])));
  const slow = subjects.find((subject) => subject.slow)?.slow;
  /** @param {string} title @param {string} about @param {typeof spectrumChart} draw */
  const chartCard = (title, about, draw) =>
    card(
      { title, about },
      later(diagnosed, (all) => all.length > 0 && draw(all), { height: 250, slow }),
      legend(
        subjects.map(({ series }) => key(series, "line")),
        key({ name: "Perfectly even", colour: "muted" }, "dashes"),
      ),
    );
  return [
    columns(subjects.map((subject) => subjectCard(subject, centred))),
    columns(
      chartCard("Spectrum", "The variance along each principal axis.", spectrumChart),
      chartCard("Cumulative variance", "What the widest axes hold together.", cumulativeChart),
    ),
  ];
}
