import { go, linkWith } from "../app/route.js";
import { collectionHeading } from "../app/shell.js";
import { key, seriesOf } from "../charts/series.js";
import { choices, field, form, input, select, submitButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { fixed2, fixed3 } from "../ui/format.js";
import { card, columns } from "../ui/parts.js";
import { empty, failure, later } from "../ui/states.js";
import { hitsView, recordView } from "../views/hits.js";
import { parseJson, parseVector } from "./search_query.js";
import { tooFewRecords } from "./too_few.js";

const RECORDS_OFFERED = 12;
const WHOLE_HITS = { with_text: true, with_payload: true, no_default_threshold: true };

/** @param {string} record */
const linkFrom = (record) => linkWith({ record, by: "", vector: "" });

/** @param {Context} context */
function searchForm({ params, collection, tenant }) {
  const byVector = params.by === "vector";
  const vector = h(
    "textarea",
    {
      id: "vector",
      name: "vector",
      rows: 2,
      required: true,
      placeholder: `${collection.dimension} numbers, such as [0.02, -0.11, …]`,
    },
    params.vector,
  );
  const query = byVector
    ? field(collection.encoder ? `A vector from ${collection.encoder}` : "Vector", vector)
    : input("A record's id, or words of its text", "record", { value: params.record });
  query.classList.add("grow");
  const element = form(
    (values) => go(/** @type {Params} */ (Object.fromEntries(values))),
    collection.tenant_field &&
      input("Tenant", "tenant", { value: tenant, required: true, size: 12 }),
    choices(
      "radio",
      "Search from",
      "by",
      [
        ["record", "A record"],
        ["vector", "A vector"],
      ],
      [byVector ? "vector" : "record"],
      ([by]) => go({ by }),
    ),
    query,
    input("Filter", "filter", {
      value: params.filter,
      placeholder: '{"year": {"$gte": 2020}}',
      size: 21,
    }),
    input("Hits", "k", { type: "number", min: 1, max: 200, value: params.k, placeholder: 10 }),
    input("Least z", "z", { type: "number", step: "any", value: params.z, placeholder: "None" }),
    submitButton("Search", "search"),
  );
  return h("div.card", element);
}

/** @param {Series} series @param {PromiseSettledResult<SearchResult>} own @param {SearchResult} [other] */
function hitsCard(series, own, other) {
  if (own.status === "rejected") return card({ title: key(series) }, failure(own.reason));
  const { hits, baseline, out_of_reach } = own.value;
  const about = `Random pairs score ${fixed3(baseline.mean)} ± ${fixed3(baseline.stddev)}.`;
  const next = out_of_reach
    ? `Even an identical vector scores only z ${fixed2(baseline.max_z)} here. Lower the least z.`
    : "Lower the least z, or loosen the filter.";
  const element = card(
    { title: key(series), about },
    hits.length > 0 ? hitsView(hits, other?.hits, linkFrom) : empty("No hits", h("p", next)),
  );
  element.style.setProperty("--colour", `var(--${series.colour})`);
  return element;
}

/** @param {Context} context @param {Version[]} versions @param {object} query */
async function resultsOf(context, versions, query) {
  const { params, tenant, collection } = context;
  const request = {
    ...WHOLE_HITS,
    queries: [query],
    tenant,
    encoder: collection.encoder,
    k: params.k ? Number(params.k) : undefined,
    min_z: params.z ? Number(params.z) : undefined,
    filter: params.filter ? parseJson("the filter", params.filter) : undefined,
  };
  /** @type {PromiseSettledResult<SearchResult>[]} */
  const results = await Promise.allSettled(
    versions.map(
      async ({ number }) =>
        (await context.read("Search", { ...request, version: `${number}` })).results[0],
    ),
  );
  const found = results.map((result) => (result.status === "fulfilled" ? result.value : undefined));
  if (results[0].status === "rejected" && !found[1]) throw results[0].reason;
  return columns(seriesOf(versions).map((series, i) => hitsCard(series, results[i], found[1 - i])));
}

/** @param {string} title @param {StoredRecord[]} records */
function offer(title, records) {
  if (records.length === 0) {
    return h(
      "div.card",
      empty("No such record", h("p", "Check the id, try other words, or paste a vector.")),
    );
  }
  const items = records.map((record) => h("li", recordView(record, linkFrom(record.id))));
  return card({ title, about: "Pick one to see its nearest neighbours." }, h("ul.offers", items));
}

/** @param {Context} context */
async function tenantChoice(context) {
  const field = context.collection.tenant_field;
  /** @type {{ records: StoredRecord[] }} */
  const { records } = await context.read("Scroll", { limit: 1, without_text: true });
  const value = records[0]?.payload?.[field];
  const tenant = typeof value === "string" ? value : JSON.stringify(value);
  const example = tenant && [", such as ", h("a", { href: linkWith({ tenant }) }, tenant)];
  return h(
    "div.card",
    empty(
      "Name a tenant",
      h("p", "Each search is of one value of ", h("code", field), example, "."),
    ),
  );
}

/** @param {Context} context @param {Version[]} versions */
async function answerOf(context, versions) {
  const { params, tenant, collection } = context;
  if (collection.tenant_field && !tenant) return tenantChoice(context);
  if (params.by === "vector") {
    if (params.vector) return resultsOf(context, versions, { vector: parseVector(params.vector) });
    return h(
      "div.card",
      empty("Paste a vector", h("p", "A JSON list, a row of a JSONL file, or what NumPy prints.")),
    );
  }
  if (!params.record) {
    return offer(
      "The first records",
      (await context.read("Scroll", { limit: RECORDS_OFFERED, tenant })).records,
    );
  }
  const [record] = (await context.read("Get", { ids: [params.record], tenant })).records;
  if (record) {
    const from = h(
      "div.row.from",
      h("span.about", "Nearest to"),
      recordView(record, linkFrom(record.id)),
    );
    return [from, await resultsOf(context, versions, { id: record.id })];
  }
  const byWords = { ...WHOLE_HITS, queries: [{ text: params.record }], k: RECORDS_OFFERED, tenant };
  const version = `${context.live.number}`; // By number, so that no experiment counts it.
  return offer(
    "Records with those words",
    (await context.read("Search", { ...byWords, version })).results[0].hits,
  );
}

/** @param {Context} context */
export function draw(context) {
  const tooFew = tooFewRecords(context);
  if (tooFew) return tooFew;
  const usual = context.usualPair();
  const left = context.find(context.params.left) ?? usual[0];
  const right = context.find(context.params.right) ?? usual[1];
  const options = context.versionOptions();
  return [
    collectionHeading(
      context,
      right && [
        select("Left", "left", options, `${left.number}`, (left) => go({ left })),
        select("Right", "right", options, `${right.number}`, (right) => go({ right })),
      ],
    ),
    searchForm(context),
    later(answerOf(context, right ? [left, right] : [left]), (answer) => answer, { height: 400 }),
  ];
}
