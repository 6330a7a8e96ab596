import { h } from "../ui/dom.js";

/** @param {Job} job */
export const isUnfinished = ({ state }) =>
  ["JOB_STATE_QUEUED", "JOB_STATE_RUNNING"].includes(state);

/** @param {Job} job */
export function jobProgress({ description, state, stage, progress }) {
  const step = state === "JOB_STATE_QUEUED" ? "queued" : stage || "starting";
  return h(
    "div.job",
    h("div.pair", h("span.clip", description), h("span.about", step)),
    h("progress", { value: progress > 0 ? progress : undefined, "aria-label": description }),
  );
}
