import { h } from "../ui/dom.js";
import { fixed3, pValue, when, whole } from "../ui/format.js";
import { badge, table, twoLines } from "../ui/parts.js";

/** @typedef {{ records?: Drift, queries?: Drift }} LatestDrift */

/** @param {LatestDrift} latest */
export function driftSummary({ records, queries }) {
  const drifted = [records?.drifted && "Records", queries?.drifted && "Queries"].filter(Boolean);
  const shown = queries?.drifted && !records?.drifted ? queries : (records ?? queries);
  if (!shown) return twoLines(badge("neutral", "Unknown"), "Nothing measured yet");
  const title = drifted.length === 1 ? `${drifted[0]} drifted` : "Both drifted";
  return twoLines(
    drifted.length > 0 ? badge("bad", title) : badge("good", "Steady"),
    `Effect ${fixed3(shown.effect)}`,
  );
}

/** @param {string} name @param {Drift} drift */
function driftRow(name, { drifted, effect, p_value, new_count, reference_count, time }) {
  return [
    twoLines(name, `${whole(new_count)} new against ${whole(reference_count)}, ${when(time)}`),
    drifted ? badge("bad", "Drifted") : badge("good", "Steady"),
    fixed3(effect),
    pValue(p_value),
  ];
}

/** @param {LatestDrift} latest */
export function driftView({ records, queries }) {
  const rows = [
    ...(records ? [driftRow("Records", records)] : []),
    ...(queries ? [driftRow("Queries", queries)] : []),
  ];
  if (rows.length === 0) {
    return h("p.about", "Nothing measured yet. The server does so by itself once enough is new.");
  }
  const examples = records?.drifted
    ? records.examples.map(({ id, text }) =>
        h("li", h("div.clip", h("bdi", text), " ", h("code.about", id))),
      )
    : [];
  return [
    table(["Of", "Verdict", ">Effect", ">p"], rows),
    examples.length > 0 && [
      h("h4", "New records that show it most"),
      h("ol.changes", examples),
      h("p.about", "Fit again on the Versions page, and compare before you promote."),
    ],
  ];
}
