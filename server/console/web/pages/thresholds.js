import { go, linkTo } from "../app/route.js";
import { collectionHeading, setControl, tenantControl } from "../app/shell.js";
import { preloadCharts } from "../charts/chart.js";
import { Marker } from "../charts/marker.js";
import { seriesOf } from "../charts/series.js";
import { choices, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { counted, whole } from "../ui/format.js";
import { card, columns, notice } from "../ui/parts.js";
import { empty, later } from "../ui/states.js";
import { hasZ, pairsView } from "../views/pairs.js";
import { calibrationCard, precisionCard } from "./threshold_curves.js";
import { SAMPLES, samplingOf, stopsFor, thresholdSlider } from "./threshold_slider.js";
import { tooFewRecords } from "./too_few.js";

const BINS = 80;

// The server may share its cores with the browser, which needs them first.
const afterPainting = () =>
  new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

/** @param {Context} context @param {Series} series @param {SetSummary | undefined} set @returns {Promise<Pairs>} */
async function measurePairs(context, series, set) {
  const version = `${series.version.number}`;
  const [statistics, relevant] = await Promise.all([
    context.measure("GetStatistics", {
      version,
      bins: BINS,
      sampling: samplingOf(context),
      tenant: context.tenant,
    }),
    // The precision card says why a set cannot be used, and random pairs do not need it.
    set && context.measure("GetRelevantPairs", { version, set: set.name }).catch(() => undefined),
  ]);
  return { series, statistics, relevant };
}

/** @param {Context} context */
function withoutLabels({ collection, tenant }) {
  const comparing = h(
    "a",
    { href: linkTo({ collection: collection.name, page: "versions" }) },
    "Compare versions",
  );
  return card(
    { title: "Precision and recall" },
    tenant
      ? empty("Labels judge the whole collection", h("p", "Clear the tenant to see them."))
      : empty(
          "No labelled queries",
          h(
            "p",
            comparing,
            " by a payload field, and relevant pairs, precision and recall appear here.",
          ),
        ),
  );
}

/** @param {Context} context */
function sampleControl(context) {
  /** @type {import("../ui/controls.js").Options} */
  const options = SAMPLES.map((records) => [`${records}`, `${whole(records)} records`]);
  const chosen = `${samplingOf(context).records}`;
  return select("Random pairs of", "sample", options, chosen, (sample) => go({ sample }));
}

/** @param {Pairs} pairs */
function caveatOf(pairs) {
  const { name } = pairs.series;
  if (!hasZ(pairs))
    return notice(
      "warn",
      `${name} has no z: its pairs are too few, or all score the same. Load more records.`,
    );
  const { provisional, tenant_too_small } = pairs.statistics.baseline;
  return [
    provisional &&
      notice(
        "warn",
        `${name} was fitted on few records, so z comes out too high. Fit it again on more.`,
      ),
    tenant_too_small &&
      notice(
        "neutral",
        `This tenant has too few records, so the z of ${name} is the whole collection's.`,
      ),
  ];
}

/** @param {Context} context @param {Pairs[]} all @param {SetSummary | undefined} set */
function thresholdsOf(context, all, set) {
  const measured = all.filter(hasZ);
  if (measured.length === 0) return all.map(caveatOf);
  const series = measured.map((pairs) => pairs.series);
  // This matches the labels with every record, which takes seconds for a million. Nothing waits.
  const labelled = !set
    ? []
    : measured.map(async (pairs) => {
        await afterPainting();
        const request = {
          version: `${pairs.series.version.number}`,
          set: set.name,
          z: stopsFor(pairs),
        };
        return (await context.measure("MeasureThresholds", request, { slow: true })).points;
      });
  const cosine = new Marker(series.map(({ colour }) => colour));
  const [z, precision, calibration] = [1, 2, 3].map(() => new Marker(["text"]));
  const slider = thresholdSlider(context, measured, labelled, (place, cosines) => {
    cosine.move(cosines);
    for (const marker of [z, precision, calibration]) marker.move([place]);
  });
  const log = context.params.height === "log";
  const [{ statistics, relevant }] = measured;
  const about = [
    counted(statistics.sample.pairs, "random pair"),
    relevant && ` and ${counted(relevant.pairs, "relevant one")}`,
    ". Each histogram is scaled to its own peak.",
  ];
  const actions = choices(
    "radio",
    "Height",
    "height",
    [
      ["linear", "Linear"],
      ["log", "Logarithmic"],
    ],
    [log ? "log" : "linear"],
    ([height]) => go({ height }),
  );
  return [
    all.map(caveatOf),
    card(
      { title: "Where to cut", about, actions: [sampleControl(context), actions] },
      pairsView(measured, log, { cosine, z }),
      slider,
    ),
    columns(
      set ? precisionCard(series, labelled, set, precision) : withoutLabels(context),
      calibrationCard(context, series, set, calibration),
    ),
  ];
}

/** @param {Context} context */
export function draw(context) {
  const tooFew = tooFewRecords(context);
  if (tooFew) return tooFew;
  preloadCharts();
  const { params, tenant } = context;
  const named = new Set(params.versions?.split(",").flatMap((name) => context.find(name) ?? []));
  const versions = named.size > 0 ? [...named] : context.usualPair();
  const sets = tenant ? [] : context.sets.filter(({ queries }) => queries > 0);
  const set = sets.find(({ name }) => name === params.set) ?? sets[0];
  const measured = Promise.all(
    seriesOf(versions).map((series) => measurePairs(context, series, set)),
  );
  const chosen = versions.map(({ number }) => `${number}`);
  return [
    collectionHeading(
      context,
      tenantControl(context),
      setControl(sets, set?.name),
      choices("checkbox", "Versions", "versions", context.versionOptions(), chosen, (numbers) =>
        go({ versions: numbers.join() }),
      ),
    ),
    later(measured, (all) => thresholdsOf(context, all, set), { height: 560 }),
  ];
}
