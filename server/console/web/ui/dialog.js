import { form } from "./controls.js";
import { fill, h } from "./dom.js";

/** A modal window whose content can change as its business proceeds. */
export class Dialog {
  #element = h("dialog", { "aria-labelledby": "dialog-title" });

  /** Settles once it is closed, by a button or by Escape. */
  closed = new Promise((resolve) => this.#element.addEventListener("close", resolve));

  constructor() {
    document.body.append(this.#element);
    this.closed.then(() => this.#element.remove());
    this.#element.showModal();
  }

  close() {
    this.#element.close();
  }

  /**
   * @param {string} title
   * @param {Child} body
   * @param {{ label: string, risky?: boolean, run: () => unknown }} [action]
   */
  show(title, body, action) {
    const onclick = () => this.close();
    const leave = h("button", { type: "button", onclick }, action ? "Cancel" : "Close");
    const proceed = action && h(action.risky ? "button.risky" : "button.primary", action.label);
    const buttons = form(() => action?.run(), leave, proceed);
    fill(this.#element, h("h2", { id: "dialog-title" }, title), body, buttons);
    (proceed && !action.risky ? proceed : leave).focus();
  }
}
