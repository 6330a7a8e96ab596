// Starting fits and comparisons, and following them. The address's `job` is the one last started.
import { poll } from "../app/api.js";
import { go, refresh } from "../app/route.js";
import { choices, form, input, select, submitButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { notice } from "../ui/parts.js";
import { failure, sentence } from "../ui/states.js";
import { isUnfinished, jobProgress } from "../views/jobs.js";

const SPECS = ["center", "standardize", "abtt", "abtt:k=3", "zca", "zca:power=0.5", "pca:dims=128"];
const POLL_MS = 200;

/** @param {{ job: Job }} started */
const follow = ({ job }) => go({ job: job.id });

/** @param {Context} context */
export function fitForm(context) {
  /** @param {FormData} values */
  const fit = (values) =>
    context
      .change("Fit", {
        spec: String(values.get("spec")).trim(),
        sample: Number(values.get("sample")),
      })
      .then(follow);
  return form(
    fit,
    input(
      "Spec",
      "spec",
      { required: true, placeholder: "abtt, zca or pca:dims=128", size: 30 },
      SPECS,
    ),
    input("Records to fit on", "sample", { type: "number", min: 2, placeholder: "All" }),
    submitButton("Fit", "fit"),
  );
}

/** Offers the newest version against live, or live against raw. @param {Context} context */
export function compareForm(context) {
  const { sets, live, versions } = context;
  const newest = versions[versions.length - 1];
  /** @param {FormData} values @param {string} button */
  function start(values, button) {
    const study =
      sets.length > 0
        ? { set: values.get("set") ?? "" }
        : { labels: { label_field: values.get("label") } };
    if (button === "tune") return context.change("Tune", { study }).then(follow);
    const names = new Set([values.get("first"), ...values.getAll("others")]);
    const variants = [...names].map((version) => ({ version }));
    return context.change("Evaluate", { study, variants }).then(follow);
  }
  const options = context.versionOptions(versions);
  const labels = { required: true, placeholder: "Records that share it are related", size: 28 };
  return form(
    start,
    sets.length === 0 && input("Payload field of labels", "label", labels),
    sets.length > 1 &&
      select(
        "Labels",
        "set",
        sets.map(({ name }) => [name, name]),
      ),
    choices("checkbox", "Compare", "others", options, [`${newest.number}`]),
    select("Against", "first", options, `${newest === live ? 1 : live.number}`),
    submitButton("Compare", "compare"),
    h(
      "button",
      { value: "tune", id: "tune", title: "Try many specs, and keep the best as a version" },
      "Tune",
    ),
  );
}

/** @param {Job} job */
function outcomeOf({ state, description, error, version, reported }) {
  if (state === "JOB_STATE_FAILED")
    return notice("bad", h("p", h("code", description), " failed. ", sentence(error)));
  if (state === "JOB_STATE_CANCELLED")
    return notice(
      "neutral",
      h("p", h("code", description), " was cancelled, and changed nothing."),
    );
  const made = state === "JOB_STATE_SUCCEEDED" && version > 1;
  return (
    made &&
    notice(
      "good",
      `Version ${version} is ready. ${reported ? "Promote it to serve it." : "Compare it, and then promote it."}`,
    )
  );
}

/** Shows progress, and draws the page again when a job ends. @param {Context} context @param {Job[]} jobs */
export function jobsInProgress(context, jobs) {
  const bars = new Map(
    jobs.filter(isUnfinished).map((job) => [job.id, h("div.grow", jobProgress(job))]),
  );
  const followed = jobs.find(({ id }) => id === context.params.job);
  if (bars.size === 0) return followed && outcomeOf(followed);
  const rows = [...bars].map(([id, bar]) =>
    form(() => context.change("CancelJob", { id }), bar, h("button", "Cancel")),
  );
  const place = h("div.card.jobs", rows);
  poll(context.signal, async () => {
    /** @type {Job[]} */
    const running = (await context.read("ListJobs")).jobs.filter(isUnfinished);
    if (running.map(({ id }) => id).join() !== [...bars.keys()].join()) return void refresh();
    for (const job of running) fill(bars.get(job.id), jobProgress(job));
    return POLL_MS;
  }).catch((error) => context.signal.aborted || fill(place, failure(error)));
  return place;
}
