// One z, and what it does under each version.
import { remember } from "../app/route.js";
import { key } from "../charts/series.js";
import { fill, h } from "../ui/dom.js";
import { fixed2, fixed3, percent, rough, whole } from "../ui/format.js";
import { badge, table } from "../ui/parts.js";
import { failure, later } from "../ui/states.js";

const [LOWEST_Z, HIGHEST_Z, STEPS_PER_Z] = [-2, 100, 20];
const USUAL_Z = 3;
const ADDRESS_DELAY_MS = 200; // Browsers limit how often the address may change.

/** Four times the records reach sixteen times as far into the tail, and take as much longer. */
export const SAMPLES = [2048, 4096, 8192, 32768];

/** @param {Context} context */
export function samplingOf({ params }) {
  return { records: SAMPLES.find((records) => `${records}` === params.sample) ?? SAMPLES[0] };
}

/** @param {Pairs} pairs */
const topOf = ({ statistics }) =>
  Math.min(HIGHEST_Z, Math.floor(statistics.baseline.max_z ?? 0) + 1);

/** Every stop of the slider, up to where a version has no hit left. @param {Pairs} pairs */
export function stopsFor(pairs) {
  const length = (topOf(pairs) - LOWEST_Z) * STEPS_PER_Z + 1;
  return Array.from({ length }, (_, i) => (i + LOWEST_Z * STEPS_PER_Z) / STEPS_PER_Z);
}

/** @param {ConvertedThreshold} converted @param {number} count */
function chanceCells({ cosine, chance_matches, share, out_of_reach, sample }, count) {
  if (out_of_reach) return [badge("warn", "Out of reach"), "0", "0"];
  const pairs = Number(sample.pairs);
  if (share > 0)
    return [
      fixed3(cosine),
      share > 0.1 ? percent(share) : `1 in ${rough(1 / share)}`,
      rough(chance_matches),
    ];
  // None of the pairs measured passed, which is not to say that no pair does.
  const bound = sample.exhaustive ? "0" : `< ${rough(count / pairs)}`;
  return [fixed3(cosine), `0 of ${whole(pairs)}`, bound];
}

/**
 * @param {Context} context
 * @param {Pairs[]} measured
 * @param {Promise<ThresholdPoint[]>[]} labelled At each version's stops; none without labels.
 * @param {(z: number, cosines: number[]) => void} moved
 */
export function thresholdSlider(context, measured, labelled, moved) {
  const asked = Number.parseFloat(context.params.z ?? "");
  const slider = h("input", {
    id: "z",
    type: "range",
    min: LOWEST_Z,
    max: Math.max(...measured.map(topOf)),
    step: 1 / STEPS_PER_Z,
    value: Number.isNaN(asked) ? USUAL_Z : asked,
  });
  const shown = h("output", { for: "z" });
  const readout = h("div.readout");
  /** @type {(ThresholdPoint[] | undefined)[]} Undefined while they are awaited. */
  const points = [];

  /** @param {number} i @param {number} z */
  function labelledCells(i, z) {
    const known = points[i];
    if (labelled.length === 0) return [];
    if (!known) return Array.from({ length: 3 }, () => h("span.about", "…"));
    const point = known[Math.min(known.length - 1, Math.round((z - LOWEST_Z) * STEPS_PER_Z))];
    return [point?.precision, point?.recall, point?.answered].map(percent);
  }

  /** @param {number} z */
  async function read(z) {
    /** @type {ConvertedThreshold[]} */
    const converted = await Promise.all(
      measured.map(({ series }) =>
        context.read("ConvertThreshold", {
          version: `${series.version.number}`,
          z,
          sampling: samplingOf(context),
          tenant: context.tenant,
        }),
      ),
    );
    const rows = measured.map(({ series, statistics }, i) => [
      key(series),
      ...chanceCells(converted[i], Number(statistics.count)),
      ...labelledCells(i, z),
    ]);
    const headings = ["Version", ">Cosine", ">Random pairs passing", ">Chance matches a query"];
    if (labelled.length > 0) headings.push(">Precision", ">Recall", ">Queries answered");
    fill(readout, table(headings, rows));
    moved(
      z,
      converted.map(({ cosine }) => cosine),
    );
  }

  // One reading at a time, and always of the newest place, however fast the slider moves.
  let reading = Promise.resolve();
  let newest = 0;
  function update() {
    const turn = ++newest;
    fill(shown, fixed2(slider.valueAsNumber));
    reading = reading
      .then(() => (turn === newest ? read(slider.valueAsNumber) : undefined))
      .catch((error) => void fill(readout, failure(error)));
    return reading;
  }

  let timer = 0;
  slider.addEventListener("input", () => {
    update();
    clearTimeout(timer);
    timer = setTimeout(
      () => context.signal.aborted || remember({ z: slider.value }),
      ADDRESS_DELAY_MS,
    );
  });
  for (const [i, promise] of labelled.entries()) {
    promise
      .catch(() => [])
      .then((found) => {
        points[i] = found;
        update();
      });
  }
  return [
    h("div.slider", h("label", { for: "z" }, "Threshold z"), shown, slider),
    later(update(), () => readout, { height: 40 * (measured.length + 1) }),
  ];
}
