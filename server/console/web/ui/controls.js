// Form controls. Each has an id, by which the focus finds it again after a page is redrawn.
import { fill, h } from "./dom.js";
import { failure } from "./states.js";

/** @typedef {[value: string, label: string][]} Options */

/** @param {string} label @param {HTMLElement} control @param {Child[]} beside */
export function field(label, control, ...beside) {
  return h("div.field", h("label", { for: control.id }, label), control, beside);
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Record<string, unknown>} attributes
 * @param {string[]} suggestions
 */
export function input(label, name, attributes = {}, suggestions = []) {
  const list = suggestions.length > 0 && `${name}-suggestions`;
  const options = suggestions.map((value) => h("option", { value }));
  const plain = { id: name, name, list, autocomplete: "off", spellcheck: "false" };
  return field(
    label,
    h("input", { ...plain, ...attributes }),
    list && h("datalist", { id: list }, options),
  );
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Options} options
 * @param {string} [chosen]
 * @param {(value: string) => void} [choose]
 */
export function select(label, name, options, chosen, choose) {
  const control = h(
    "select",
    { id: name, name, onchange: () => choose?.(control.value) },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
  return field(label, control);
}

/**
 * A row of buttons, of which one or several are down.
 * @param {"radio" | "checkbox"} type
 * @param {string} label
 * @param {string} name
 * @param {Options} options
 * @param {string[]} chosen
 * @param {(values: string[]) => void} [choose]
 */
export function choices(type, label, name, options, chosen, choose) {
  const boxes = options.map(([value]) =>
    h("input", { type, name, value, id: `${name}-${value}`, checked: chosen.includes(value) }),
  );
  const onchange = () => choose?.(boxes.filter((box) => box.checked).map((box) => box.value));
  const buttons = options.map(([, text], i) => h("label", boxes[i], text));
  return h("fieldset.field", { onchange }, h("legend", label), h(`div.choices.${type}`, buttons));
}

/**
 * A form that cannot be sent twice at once, and shows what went wrong beneath itself.
 * @param {(values: FormData, button: string) => unknown} submit Is told which button's value.
 * @param {Child[]} controls
 */
export function form(submit, ...controls) {
  const outcome = h("div.outcome");
  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (element.hasAttribute("aria-busy")) return;
    element.setAttribute("aria-busy", "true");
    fill(outcome);
    try {
      await submit(new FormData(element), event.submitter?.getAttribute("value") ?? "");
    } catch (error) {
      fill(outcome, failure(error));
    }
    element.removeAttribute("aria-busy");
  }
  const element = h("form", { onsubmit }, h("div.row", controls), outcome);
  return element;
}

/** @param {string} text @param {string} id */
export const submitButton = (text, id) => h("button.primary", { id }, text);
