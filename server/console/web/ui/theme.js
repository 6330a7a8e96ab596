// Light or dark: the system's choice, until the reader makes one.
import { h } from "./dom.js";

const system = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;

/** Charts are pixels, so they listen for this and draw again. */
export const THEME_CHANGED = "themechange";

const announce = () => dispatchEvent(new Event(THEME_CHANGED));
system.addEventListener("change", announce);

/** @param {Storage} [storage] Where to remember the choice. */
export function themeButton(storage) {
  root.dataset.theme = storage?.getItem("isotrope-theme") ?? "";
  function onclick() {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : system.matches;
    // Choosing what the system has follows the system again.
    root.dataset.theme = dark !== system.matches ? "" : dark ? "light" : "dark";
    storage?.setItem("isotrope-theme", root.dataset.theme);
    announce();
  }
  return h("button.quiet.theme", { onclick }, "Light or dark");
}
