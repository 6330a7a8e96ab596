// Moving `live`, after asking.
import { refresh, remember } from "../app/route.js";
import { Dialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { versionName } from "../ui/format.js";
import { notice } from "../ui/parts.js";
import { sentence } from "../ui/states.js";
import { evidenceOf, verdictOf } from "../views/moves.js";

const caller = "console";

/** @param {Dialog} dialog @param {{ move: LabelMove }} reply */
function showMove(dialog, { move }) {
  remember({ job: "" }); // Its advice to promote is out of date.
  refresh();
  dialog.show(`Version ${move.version} is live`, [
    !move.rollback && h("div.row", "The gate's verdict:", verdictOf(move)),
    evidenceOf(move),
    h("p.about", `Searches use it from now on, in place of version ${move.previous_version}.`),
  ]);
}

/** @param {Context} context @param {Version} version */
export function promote(context, version) {
  const dialog = new Dialog();
  const request = { version: `${version.number}`, caller };
  async function throughTheGate() {
    try {
      showMove(dialog, await context.change("Promote", request));
    } catch (/** @type {any} */ error) {
      if (error.code !== "FAILED_PRECONDITION") throw error;
      const force = async () =>
        showMove(dialog, await context.change("Promote", { ...request, force: true }));
      dialog.show(
        `The gate refused ${versionName(version)}`,
        [
          notice("bad", sentence(error.message)),
          h("p", `${versionName(context.live)} is still live.`),
        ],
        { label: "Promote anyway", risky: true, run: force },
      );
    }
  }
  const gate =
    context.sets.length > 0
      ? h(
          "p",
          `The gate first compares it with ${versionName(context.live)} on your labelled queries, and refuses it if it is worse.`,
        )
      : notice(
          "warn",
          "There are no labelled queries, so nothing checks that retrieval stays as good.",
        );
  dialog.show(
    `Promote ${versionName(version)}?`,
    [
      gate,
      h(
        "p",
        "Every search then uses it, and any experiment on live stops. You can roll back at any time.",
      ),
    ],
    { label: "Promote", run: throughTheGate },
  );
}

/** @param {Context} context */
export function rollBack(context) {
  const dialog = new Dialog();
  dialog.show(
    `Roll back from ${versionName(context.live)}?`,
    h(
      "p",
      "Every search then uses the version that was live before it, and any experiment on live stops.",
    ),
    {
      label: "Roll back",
      run: async () => showMove(dialog, await context.change("Rollback", { caller })),
    },
  );
}
