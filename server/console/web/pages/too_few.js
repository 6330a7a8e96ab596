import { collectionHeading } from "../app/shell.js";
import { h } from "../ui/dom.js";
import { command } from "../ui/parts.js";
import { empty } from "../ui/states.js";

/** A page that says so, unless the collection has records to compare. @param {Context} context */
export function tooFewRecords(context) {
  const { count, name } = context.collection;
  if (Number(count) >= 2) return undefined;
  const next = [
    h("p", "Load some, and come back."),
    command(`isotrope load ${name} vectors.jsonl`),
  ];
  return [
    collectionHeading(context),
    h("div.card", empty("This needs at least two records", next)),
  ];
}
