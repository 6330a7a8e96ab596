// The page that `isotrope report` writes: the console's views, of replies stored beside them.
import { seriesOf } from "../charts/series.js";
import { h } from "../ui/dom.js";
import { counted, when } from "../ui/format.js";
import { card, command } from "../ui/parts.js";
import { empty, sentence } from "../ui/states.js";
import { themeButton } from "../ui/theme.js";
import { comparisonView } from "../views/comparison.js";
import { diagnosisView } from "../views/diagnosis.js";
import { historyView } from "../views/moves.js";
import { hasZ, pairsView } from "../views/pairs.js";
import { versionsView } from "../views/versions.js";

/** @type {SavedReport} */
const saved = JSON.parse(document.getElementById("replies")?.textContent ?? "");
const { name, count, dimension, encoder, revision } = saved.collection;
const series = seriesOf(saved.measured.map(({ version }) => version));

const subjects = saved.measured.map(({ diagnosis, projection }, i) => ({
  series: series[i],
  diagnosis: Promise.resolve(diagnosis),
  projection: Promise.resolve(projection),
}));
const pairs = saved.measured.map((one, i) => ({ ...one, series: series[i] })).filter(hasZ);

const facts = [
  `${counted(count, "record")} of ${counted(dimension, "dimension")}`,
  encoder && [" from ", h("bdi", encoder)],
  `, at revision ${revision}, on ${when(saved.time)}.`,
];
const noComparison = () =>
  empty(
    "Retrieval was not compared",
    h(
      "p",
      sentence(saved.why_no_comparison),
      " Only labelled queries can tell which version is better.",
    ),
    command(`isotrope report ${name} --label-field FIELD`),
  );

document.title = `${name} · Isotrope report`;
document.body.append(
  h(
    "main.report",
    h(
      "header.heading",
      h("div", h("p.brand", "Isotrope report"), h("h1", name), h("p.about", facts)),
      themeButton(),
    ),
    diagnosisView(subjects, false),
    pairs.length > 0 &&
      card(
        {
          title: "Scores",
          about: "How pairs of records score. Each histogram is scaled to its own peak.",
        },
        pairsView(pairs),
      ),
    card({ title: "Comparison" }, saved.report ? comparisonView(saved.report) : noComparison()),
    card({ title: "Versions" }, versionsView(saved.listed.versions)),
    card({ title: "History" }, historyView(saved.history.moves)),
  ),
);
