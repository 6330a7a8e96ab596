// The key of a server that asks for one. It is kept for this tab alone.
import { form, input, submitButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { notice } from "../ui/parts.js";

const STORED_AS = "isotrope-key";

export const storedKey = () => sessionStorage.getItem(STORED_AS);

export function forgetKey() {
  sessionStorage.removeItem(STORED_AS);
  location.reload();
}

/** @type {Promise<unknown> | undefined} Calls that are refused together share one question. */
let asking;

/** @param {boolean} refused A key was sent, and the server did not know it. */
export function askForKey(refused) {
  asking ??= new Promise((resolve) => {
    /** @param {FormData} values */
    function enter(values) {
      sessionStorage.setItem(STORED_AS, String(values.get("key")).trim());
      asking = undefined;
      dialog.remove();
      resolve(undefined);
    }
    const dialog = h(
      "dialog",
      { "aria-label": "Enter a key", onclose: () => dialog.isConnected && dialog.showModal() },
      h("h2", "This server needs a key"),
      h("p", "Ask its operator for one. It is kept until you close this tab."),
      refused && notice("bad", "The server does not know that key."),
      form(
        enter,
        input("Key", "key", { type: "password", required: true, pattern: "[ -~]+" }),
        submitButton("Continue", "enter-key"),
      ),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}
