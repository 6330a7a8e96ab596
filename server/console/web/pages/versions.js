import { collectionHeading } from "../app/shell.js";
import { h } from "../ui/dom.js";
import { versionName, when } from "../ui/format.js";
import { card, command } from "../ui/parts.js";
import { empty, later } from "../ui/states.js";
import { comparisonView } from "../views/comparison.js";
import { historyView } from "../views/moves.js";
import { versionsView } from "../views/versions.js";
import { promote, rollBack } from "./promotion.js";
import { compareForm, fitForm, jobsInProgress } from "./version_jobs.js";

/** @param {Context} context @param {Job[]} jobs */
function comparisonCard(context, jobs) {
  const { params, collection, sets } = context;
  const studies = jobs.filter(
    ({ reported, description }) => reported && /^(evaluate|tune)/.test(description),
  );
  const study = studies.find(({ id }) => id === params.job) ?? studies.at(-1);
  const none = empty(
    "Nothing compared yet",
    h(
      "p",
      "A transform can ruin retrieval while its scores look healthy. Only labelled queries can tell.",
    ),
    sets.length === 0 && [
      h(
        "p",
        "Name a payload field above, which from then on gates promotions, or bring judged queries:",
      ),
      command(`isotrope eval ${collection.name} --queries queries.jsonl --qrels qrels.tsv`),
    ],
  );
  return card(
    { title: "Comparison", about: study && `Measured on ${when(study.end_time)}.` },
    study
      ? later(
          context.read("GetReport", { job: study.id }),
          ({ report }) => comparisonView(report),
          { height: 480 },
        )
      : none,
  );
}

/** @param {Context} stale */
export async function draw(stale) {
  /** @type {[{ jobs: Job[] }, { moves: LabelMove[] }]} */
  const [{ jobs }, { moves }] = await Promise.all([
    stale.read("ListJobs"),
    stale.read("ListLabelMoves"),
  ]);
  // Read after the jobs, so that it has every version that they have made.
  const context = await stale.reloaded();
  /** @param {Version} version */
  const promoteButton = (version) =>
    version !== context.live &&
    h(
      "button",
      { "aria-label": `Promote ${versionName(version)}`, onclick: () => promote(context, version) },
      "Promote",
    );
  const ofLive = moves.filter(({ label }) => label === "live");
  const disabled = 2 * ofLive.filter(({ rollback }) => rollback).length >= ofLive.length;
  const back = h(
    "button",
    { id: "roll-back", disabled, onclick: () => rollBack(context) },
    "Roll back",
  );
  return [
    collectionHeading(context, fitForm(context)),
    jobsInProgress(context, jobs),
    card(
      {
        title: "Versions",
        about: "The stored vectors never change, so going back only moves a label.",
        actions: back,
      },
      versionsView(context.versions, promoteButton),
      h("div.footer", compareForm(context)),
    ),
    comparisonCard(context, jobs),
    card({ title: "History" }, historyView(moves)),
  ];
}
