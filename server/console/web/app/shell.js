// What surrounds every page.
import { input, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted, versionName } from "../ui/format.js";
import { themeButton } from "../ui/theme.js";
import { forgetKey, storedKey } from "./key.js";
import { go, linkTo } from "./route.js";

export const main = h("main", { tabindex: -1 });
const navigation = h("nav", { "aria-label": "Pages" });
const keyButton = h("button.quiet", { onclick: forgetKey, hidden: true }, "Forget key");

document.body.append(
  h("button.skip", { onclick: () => main.focus() }, "Skip to the page"),
  h(
    "header.bar",
    h("a.brand", { href: "#/" }, h("img", { src: "icon.svg", alt: "" }), "Isotrope"),
    navigation,
    h("div.row.tools", keyButton, themeButton(localStorage)),
  ),
  main,
);

/** @param {Route} route @param {Map<string, string>} pages A collection's, with their titles. */
export function showNavigation({ collection, page: current, params }, pages) {
  keyButton.hidden = !storedKey();
  /** @param {string} page @param {string} title @param {string} href */
  const link = (page, title, href) =>
    h("a", { id: `to-${page}`, href, "aria-current": page === current && "page" }, title);
  const { tenant } = params;
  fill(
    navigation,
    link("collections", "Collections", "#/"),
    collection &&
      [...pages].map(([page, title]) =>
        link(page, title, linkTo({ collection, page, params: { tenant } })),
      ),
  );
}

/** @param {Child} title @param {Child} about @param {Child[]} controls */
export function heading(title, about, ...controls) {
  return h("header.heading", h("div", h("h1", title), h("p.about", about)), h("div.row", controls));
}

/** @param {Context} context @param {Child[]} controls */
export function collectionHeading({ collection, live }, ...controls) {
  const { name, count, dimension, encoder } = collection;
  const facts = [
    `${counted(count, "record")} · ${counted(dimension, "dimension")} · `,
    encoder && [h("bdi", encoder), " · "],
    `${versionName(live)} is live`,
  ];
  return heading(name, facts, controls);
}

/** For a collection that has tenants. @param {Context} context */
export function tenantControl({ collection, tenant }) {
  const onchange = (/** @type {any} */ event) => go({ tenant: event.target.value });
  const attributes = { value: tenant, placeholder: "All tenants", size: 12, onchange };
  return collection.tenant_field && input("Tenant", "tenant", attributes);
}

/** Where there are several to choose from. @param {SetSummary[]} sets @param {string} [chosen] */
export function setControl(sets, chosen) {
  /** @type {import("../ui/controls.js").Options} */
  const options = sets.map(({ name }) => [name, name]);
  return sets.length > 1 && select("Labels", "set", options, chosen, (set) => go({ set }));
}
