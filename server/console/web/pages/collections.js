import { call, callSlowly, poll } from "../app/api.js";
import { go, linkTo, linkWith } from "../app/route.js";
import { heading } from "../app/shell.js";
import { input } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted, versionName, whole } from "../ui/format.js";
import { badge, command, table, twoLines } from "../ui/parts.js";
import { empty, later } from "../ui/states.js";
import { causeBadge } from "../views/diagnosis.js";
import { driftSummary } from "../views/drift.js";
import { isUnfinished, jobProgress } from "../views/jobs.js";
import { recallOf } from "../views/versions.js";

const PAGE_SIZE = 20; // Each row makes its own calls.

/** How crowded the live version is, and how well its index does. @param {Collection} collection @param {AbortSignal} signal */
async function healthOf({ name: collection, count }, signal) {
  if (Number(count) < 2) return badge("neutral", "Too few records");
  const { version } = await call("DescribeVersion", { collection }, signal);
  const cause = await callSlowly("Diagnose", { collection, version: "live" }, signal).then(
    causeBadge,
    (error) =>
      error.code === "FAILED_PRECONDITION" ? badge("warn", "No spread") : Promise.reject(error),
  );
  return twoLines(cause, recallOf(version));
}

/** @param {string} collection @param {AbortSignal} signal */
function jobsOf(collection, signal) {
  const place = h("div");
  poll(signal, async () => {
    /** @type {{ jobs: Job[] }} */
    const { jobs } = await call("ListJobs", { collection }, signal);
    const running = jobs.filter(isUnfinished);
    const waiting = running.length > 1 && h("div.about", `and ${running.length - 1} more`);
    fill(place, running[0] ? [jobProgress(running[0]), waiting] : h("span.about", "None"));
    return running[0] ? 500 : 3000;
  }).catch(() => fill(place, h("span.about", "Unknown")));
  return place;
}

/** @param {Collection} collection @param {string[]} aliases @param {AbortSignal} signal */
function rowOf(collection, aliases, signal) {
  const { name, count, dimension, encoder, tenant_field, live_version, live_spec } = collection;
  const notes = [
    encoder,
    aliases.length > 0 && `also ${aliases.join(", ")}`,
    tenant_field && `tenants by ${tenant_field}`,
  ];
  const live = versionName({ number: live_version, spec: live_spec });
  return [
    twoLines(
      h("a.name", { href: linkTo({ collection: name }) }, name),
      notes.filter(Boolean).join(" · "),
    ),
    twoLines(whole(count), counted(dimension, "dimension")),
    h("a", { href: linkTo({ collection: name, page: "versions" }) }, live),
    later(healthOf(collection, signal), (health) => health, { height: 42 }),
    later(call("GetDrift", { collection: name }, signal), driftSummary, { height: 42 }),
    jobsOf(name, signal),
  ];
}

const firstSteps = () =>
  empty(
    "No collections yet",
    h("p", "Load your vectors, and they appear here."),
    command("isotrope load docs vectors.jsonl"),
    h("p", "Or, in a checkout, start a server on the sample instead."),
    command("./run serve --sample"),
  );

/** @param {Params} params @param {AbortSignal} signal */
export async function draw({ name = "", from = "0" }, signal) {
  /** @type {[{ collections: Collection[] }, { aliases: { name: string, collection: string }[] }]} */
  const [{ collections }, { aliases }] = await Promise.all([
    call("ListCollections", {}, signal),
    // A key may see its collections and still not every alias.
    call("ListAliases", {}, signal).catch(() => ({ aliases: [] })),
  ]);
  // A key that is limited to an alias reaches its collection by that name alone.
  for (const { name, collection } of aliases) {
    if (collections.some((one) => one.name === collection)) continue;
    const described = await call("DescribeCollection", { collection: name }, signal);
    collections.push({ ...described.collection, name });
  }
  const records = collections.reduce((sum, { count }) => sum + Number(count), 0);
  const about = `${counted(records, "record")} in ${counted(collections.length, "collection")}`;
  if (collections.length === 0) return [heading("Collections", about), h("div.card", firstSteps())];

  const matching = collections.filter((one) => one.name.toLowerCase().includes(name.toLowerCase()));
  const [start, end] = [Number(from) || 0, (Number(from) || 0) + PAGE_SIZE];
  const rows = matching.slice(start, end).map((collection) => {
    const own = aliases.filter((alias) => alias.collection === collection.name);
    return rowOf(
      collection,
      own.map((alias) => alias.name),
      signal,
    );
  });
  /** @param {string} text @param {number} first */
  const turn = (text, first) => h("a.button", { href: linkWith({ from: `${first}` }) }, text);
  const onchange = (/** @type {any} */ event) => go({ name: event.target.value, from: "" });
  return [
    heading(
      "Collections",
      about,
      input("Find by name", "name", { type: "search", value: name, onchange }),
    ),
    h(
      "div.card",
      rows.length > 0
        ? table(["Collection", ">Records", "Live", "Health", "Drift", "Jobs"], rows)
        : empty("No collection matches", h("a", { href: "#/" }, "Show them all")),
    ),
    h(
      "div.row",
      start > 0 && turn("Previous", Math.max(0, start - PAGE_SIZE)),
      end < matching.length && turn("Next", end),
    ),
  ];
}
