// Moves of labels, with what the gate made of them.
import { h } from "../ui/dom.js";
import { fixed2, fixed3, measureName, when } from "../ui/format.js";
import { interval, reachOf } from "../ui/interval.js";
import { badge, table, twoLines } from "../ui/parts.js";
import { sentence } from "../ui/states.js";
import { asInterval } from "./comparison.js";

const MOVES_SHOWN = 10;

/** @type {Record<string, [Tone, string]>} */
const VERDICTS = {
  VERDICT_UNEVALUATED: ["neutral", "Unevaluated"],
  VERDICT_PASS: ["good", "Pass"],
  VERDICT_INCONCLUSIVE: ["warn", "Inconclusive"],
  VERDICT_FAIL: ["bad", "Fail"],
};

/** @param {Evidence} evidence */
function evidenceLine({ set, error, measure, before, after, difference, verdict, max_loss }) {
  if (error) return h("div", h("code", set), ` could not be used. ${sentence(error)}`);
  const change = asInterval(difference);
  const figures = `${measureName(measure)} ${fixed3(before)} → ${fixed3(after)}`;
  return h(
    "div.evidence",
    h("div", twoLines(figures, ["On ", h("code", set), `, which may lose ${max_loss}`])),
    interval(change, reachOf([change]), VERDICTS[verdict][0]),
  );
}

/** @param {LabelMove} move */
export function verdictOf({ label, rollback, verdict, forced }) {
  if (rollback || label !== "live") return h("span.about", "Not gated");
  return h("span.row", badge(...VERDICTS[verdict]), forced && badge("warn", "Forced"));
}

/** @param {LabelMove} move */
export function evidenceOf({ evidence, threshold_before: before, threshold_after: after }) {
  const zs = `z ${fixed2(before?.point?.z)} → ${fixed2(after?.point?.z)}`;
  return [evidence.map(evidenceLine), after && h("div.about", `Default threshold: ${zs}`)];
}

/** @param {LabelMove} move */
function describe({ label, version, previous_version: previous, rollback }) {
  if (label === "live")
    return `${rollback ? "Rolled back" : "Promoted"} v${previous} → v${version}`;
  if (version === 0) return `Removed ${label} from v${previous}`;
  return `Pointed ${label} at v${version}`;
}

/** @param {LabelMove[]} moves */
function movesTable(moves) {
  const rows = moves.map((move) => [
    twoLines(describe(move), [when(move.time), move.caller && [", by ", h("bdi", move.caller)]]),
    verdictOf(move),
    evidenceOf(move),
  ]);
  return table(["Move", "Gate", "Evidence"], rows);
}

/** Newest first. @param {LabelMove[]} moves Oldest first. */
export function historyView(moves) {
  if (moves.length === 0) return h("p.about", "No label has moved yet: live is still version 1.");
  const newest = moves.toReversed();
  const earlier = h("details", h("summary", "Earlier moves"));
  earlier.addEventListener("toggle", () => earlier.append(movesTable(newest.slice(MOVES_SHOWN))), {
    once: true,
  });
  return [movesTable(newest.slice(0, MOVES_SHOWN)), newest.length > MOVES_SHOWN && earlier];
}
