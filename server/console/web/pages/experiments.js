import { callSlowly, poll } from "../app/api.js";
import { linkTo, refresh } from "../app/route.js";
import { collectionHeading } from "../app/shell.js";
import { choices, form, input, select, submitButton } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { versionName, when } from "../ui/format.js";
import { badge, card } from "../ui/parts.js";
import { empty, failure, later } from "../ui/states.js";
import { experimentView, OUTCOMES } from "../views/experiment.js";

const POLL_MS = 3000;

/** @param {Context} context @param {string} name */
function stop(context, name) {
  const dialog = new Dialog();
  async function run() {
    await context.change("StopExperiment", { name });
    dialog.close();
    refresh();
  }
  const body = h(
    "p",
    "Its label gets all of its traffic back. The results are kept, but it cannot start again.",
  );
  dialog.show(`Stop ${name}?`, body, { label: "Stop", run });
}

/** @param {Context} context @param {Experiment} experiment */
function experimentCard(context, { name, label, shadow, start_time, end_time }) {
  /** @param {number} number */
  function nameOf(number) {
    const version = context.versions.find((version) => version.number === number);
    return version ? versionName(version) : `v${number}`;
  }
  const results = h("div");
  async function read() {
    fill(
      results,
      experimentView(await context.read("GetExperiment", { name }, callSlowly), nameOf),
    );
    return POLL_MS;
  }
  const shown = read().then(() => {
    const keepReading = () =>
      poll(context.signal, read).catch((error) => fill(results, failure(error)));
    if (!end_time) setTimeout(keepReading, POLL_MS);
    return results;
  });
  const span = end_time
    ? `from ${when(start_time)} to ${when(end_time)}`
    : `since ${when(start_time)}`;
  return card(
    {
      title: [name, end_time ? badge("neutral", "Stopped") : badge("accent", "Running")],
      about: [
        `A ${shadow ? "shadow" : "split"} of `,
        h("code", label),
        `, ${span}. The intervals hold however often you look.`,
      ],
      actions:
        !end_time &&
        h("button", { "aria-label": `Stop ${name}`, onclick: () => stop(context, name) }, "Stop"),
    },
    later(shown, (element) => element, { height: 150 }),
  );
}

/** @param {Context} context */
function startCard(context) {
  const challengers = context.loaded.filter((version) => version !== context.live).toReversed();
  const title = "Start an experiment";
  if (challengers.length === 0) {
    const fitting = h(
      "a",
      { href: linkTo({ collection: context.collection.name, page: "versions" }) },
      "Fit a version",
    );
    return card(
      { title },
      empty("There is nothing to try against live", h("p", fitting, " first.")),
    );
  }
  /** @param {FormData} values */
  function start(values) {
    const { name, version, share, kind, outcome } = Object.fromEntries(values);
    const challenger = { version, share: share ? Number(share) / 100 : undefined };
    const request = { name, challengers: [challenger], shadow: kind === "shadow", outcome };
    return context.change("StartExperiment", request).then(refresh);
  }
  /** @type {import("../ui/controls.js").Options} */
  const outcomes = Object.entries(OUTCOMES).map(([value, { name }]) => [value, name]);
  const about =
    "A split answers some callers from the challenger, by the experiment_key of their searches. A shadow repeats searches on it unseen.";
  return card(
    { title, about },
    form(
      start,
      input("Name", "name", { required: true }),
      select("Challenger", "version", context.versionOptions(challengers)),
      choices(
        "radio",
        "Kind",
        "kind",
        [
          ["split", "Split"],
          ["shadow", "Shadow"],
        ],
        ["split"],
      ),
      input("Its share, %", "share", {
        type: "number",
        min: 0,
        max: 100,
        step: "any",
        placeholder: "Auto",
      }),
      select("Decided by", "outcome", [["OUTCOME_UNSPECIFIED", "Auto"], ...outcomes]),
      submitButton("Start", "start"),
    ),
  );
}

/** @param {Context} context */
export async function draw(context) {
  /** @type {{ experiments: Experiment[] }} */
  const { experiments } = await context.read("ListExperiments");
  experiments.sort(
    (a, b) =>
      Number(!b.end_time) - Number(!a.end_time) ||
      Date.parse(b.start_time) - Date.parse(a.start_time),
  );
  const none = empty(
    "No experiments yet",
    h("p", "Start one below to compare versions on live traffic."),
  );
  return [
    collectionHeading(context),
    experiments.length === 0 && h("div.card", none),
    experiments.map((experiment) => experimentCard(context, experiment)),
    !experiments.some(({ label, end_time }) => label === "live" && !end_time) && startCard(context),
  ];
}
