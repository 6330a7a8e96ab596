import { h } from "../ui/dom.js";
import {
  counted,
  fixed3,
  percent,
  rough,
  roughPercent,
  signed,
  signedPercent,
  whole,
} from "../ui/format.js";
import { interval, reachOf } from "../ui/interval.js";
import { badge, table, twoLines } from "../ui/parts.js";

/** @type {Record<string, { field: "clicks" | "rating" | "empty", name: string, format: typeof percent }>} */
export const OUTCOMES = {
  OUTCOME_CLICKS: { field: "clicks", name: "Clicked", format: percent },
  OUTCOME_RATING: { field: "rating", name: "Mean rating", format: fixed3 },
  OUTCOME_EMPTY: { field: "empty", name: "Left empty", format: percent },
};

/** @type {Record<string, [Tone, string]>} */
const STANDINGS = {
  STANDING_UNSPECIFIED: ["neutral", "Control"],
  STANDING_UNDECIDED: ["neutral", "Undecided"],
  STANDING_BETTER: ["good", "Better"],
  STANDING_WORSE: ["bad", "Worse"],
};

/** @param {ArmReport} arm */
function shadowNotes({ overlap, dropped, failed }) {
  const notes = [
    overlap !== undefined && `${percent(overlap)} of hits shared`,
    dropped !== "0" && `${whole(dropped)} dropped`,
    failed !== "0" && `${whole(failed)} failed`,
  ];
  return notes.filter(Boolean).join(", ");
}

/**
 * @param {{ experiment: Experiment, arms: ArmReport[] }} report
 * @param {(version: number) => string} nameOf
 */
export function experimentView({ experiment, arms }, nameOf) {
  const deciding = OUTCOMES[experiment.outcome];
  const others = Object.values(OUTCOMES).filter(
    (outcome) => outcome !== deciding && arms.some((arm) => arm[outcome.field]),
  );
  const reach = reachOf(arms.flatMap((arm) => arm[deciding.field]?.difference ?? []));
  const rows = arms.map((arm, i) => {
    const [tone, standing] = STANDINGS[arm.standing];
    const { value, difference } = arm[deciding.field] ?? {};
    const traffic = `${roughPercent(experiment.arms[i].share)} of traffic, ${counted(arm.queries, "query", "queries")}`;
    return [
      [twoLines(h("strong", nameOf(arm.version)), traffic), h("div.about", shadowNotes(arm))],
      badge(tone, standing),
      h("strong", deciding.format(value)),
      difference
        ? interval(difference, reach, tone, deciding.format === percent ? signedPercent : signed)
        : i > 0 && h("span.about", "Needs about 30 callers in each arm"),
      ...others.map(({ field, format }) => format(arm[field]?.value)),
      twoLines(`${rough(arm.latency_p50_ms)} ms`, `p99 ${rough(arm.latency_p99_ms)}`),
    ];
  });
  const change = `Difference, with its ${roughPercent(experiment.confidence)} interval`;
  const rest = others.map(({ name }) => `>${name}`);
  return table(["Arm", "Standing", `>${deciding.name}`, change, ...rest, ">Latency"], rows);
}
