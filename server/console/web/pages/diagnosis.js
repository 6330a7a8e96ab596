import { go, linkTo } from "../app/route.js";
import { collectionHeading, tenantControl } from "../app/shell.js";
import { preloadCharts } from "../charts/chart.js";
import { seriesOf } from "../charts/series.js";
import { choices, form, input, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { card, notice } from "../ui/parts.js";
import { later } from "../ui/states.js";
import { diagnosisView } from "../views/diagnosis.js";
import { driftView } from "../views/drift.js";
import { tooFewRecords } from "./too_few.js";

// The stored vectors at their own lengths. Nothing keeps their moments, unlike a version's.
const AS_STORED = "stored";

/** @param {Context} context @param {Series} series @param {boolean} asStored */
function subjectOf(context, series, asStored) {
  const { tenant, params } = context;
  const version = `${series.version.number}`;
  const plane = { centred: params.view === "centred", group_field: params.colour };
  const slow = asStored || tenant !== undefined;
  return {
    series: asStored ? { ...series, name: "As stored" } : series,
    diagnosis: context.measure("Diagnose", { version: asStored ? "" : version, tenant }, { slow }),
    projection: context.measure("Project", { version, tenant, ...plane }),
    slow: slow ? "Reading every vector…" : undefined,
  };
}

/** Offers the first records' payload fields, once the reader shows an interest. @param {Context} context */
function colourControl(context) {
  const fields = h("datalist", { id: "payload-fields" });
  async function onfocus() {
    const request = { limit: 20, without_text: true, tenant: context.tenant };
    /** @type {{ records: StoredRecord[] }} */
    const { records } = await context.measure("Scroll", request).catch(() => ({ records: [] }));
    const names = new Set(records.flatMap(({ payload }) => Object.keys(payload ?? {})));
    fields.replaceChildren(...[...names].map((value) => h("option", { value })));
  }
  const onchange = (/** @type {any} */ event) => go({ colour: event.target.value });
  const attributes = { value: context.params.colour, placeholder: "A payload field", size: 13 };
  return [
    input("Colour by", "colour", { ...attributes, list: fields.id, onfocus, onchange }),
    fields,
  ];
}

/** @param {Context} context */
function driftCard(context) {
  const latest = context.read("GetDrift");
  const shown = later(latest, driftView);
  async function measure() {
    const { drift } = await context.read("MeasureDrift");
    fill(shown, driftView({ ...(await latest), records: drift }));
  }
  return card(
    { title: "Drift", about: "Whether new records and queries differ from earlier ones." },
    shown,
    form(measure, h("button", "Measure now")),
  );
}

/** @param {Context} context */
export function draw(context) {
  const tooFew = tooFewRecords(context);
  if (tooFew) return tooFew;
  preloadCharts();
  const { params, collection, versions } = context;
  const usual = context.usualPair();
  const asStored = params.before === AS_STORED;
  const before = asStored ? versions[0] : (context.find(params.before) ?? usual[0]);
  const after = params.after === "none" ? undefined : (context.find(params.after) ?? usual[1]);
  const subjects = seriesOf(after ? [before, after] : [before]).map((series, i) =>
    subjectOf(context, series, asStored && i === 0),
  );
  const options = context.versionOptions();
  const view = params.view === "centred" ? "centred" : "sphere";
  const fitting = linkTo({ collection: collection.name, page: "versions" });
  return [
    collectionHeading(
      context,
      tenantControl(context),
      select(
        "Before",
        "before",
        [...options, [AS_STORED, "As stored"]],
        asStored ? AS_STORED : `${before.number}`,
        (before) => go({ before }),
      ),
      select("After", "after", [["none", "None"], ...options], `${after?.number}`, (after) =>
        go({ after }),
      ),
      choices(
        "radio",
        "Projection",
        "view",
        [
          ["sphere", "Unit sphere"],
          ["centred", "Centred"],
        ],
        [view],
        ([view]) => go({ view }),
      ),
      colourControl(context),
    ),
    versions.length === 1 &&
      notice(
        "neutral",
        h(
          "p",
          h("a", { href: fitting }, "Fit a transform"),
          " to see these vectors before and after it.",
        ),
      ),
    diagnosisView(subjects, view === "centred"),
    driftCard(context),
  ];
}
