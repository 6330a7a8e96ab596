// Draws the page that the address names, whenever the address changes.
import { fill, h } from "../ui/dom.js";
import { failure } from "../ui/states.js";
import { ApiError } from "./api.js";
import { Context } from "./context.js";
import { currentRoute } from "./route.js";
import { main, showNavigation } from "./shell.js";

/** A collection's pages. Each is the module of its name in pages/, which exports `draw`. */
const PAGES = new Map([
  ["diagnosis", "Diagnosis"],
  ["thresholds", "Thresholds"],
  ["versions", "Versions"],
  ["search", "Search"],
  ["experiments", "Experiments"],
]);

/** @param {string} page */
const load = (page) =>
  import(`../pages/${page}.js`).catch(() => {
    throw new ApiError("UNAVAILABLE", "this page did not load");
  });

/** @param {Route} route @param {AbortSignal} signal */
async function contentOf(route, signal) {
  if (!route.collection) return (await load("collections")).draw(route.params, signal);
  if (!PAGES.has(route.page)) throw new ApiError("NOT_FOUND", "there is no such page");
  const [page, context] = await Promise.all([load(route.page), Context.load(route, signal)]);
  return page.draw(context);
}

/** @param {unknown} error */
function errorPage(error) {
  const again = h("button", { onclick: () => location.reload() }, "Try again");
  return failure(error, h("div.row", again, h("a.button", { href: "#/" }, "See all collections")));
}

let visit = new AbortController();

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const route = currentRoute();
  main.setAttribute("aria-busy", "true");
  const content = await contentOf(route, signal).catch(errorPage);
  if (signal.aborted) return;

  const place = `${route.collection}/${route.page}`;
  const stayed = main.dataset.place === place;
  const focused = document.activeElement?.id;
  // Keeping the height keeps the scroll position while the parts load.
  main.style.minHeight = stayed ? `${scrollY + innerHeight - main.offsetTop}px` : "";
  showNavigation(route, PAGES);
  fill(main, content).removeAttribute("aria-busy");
  if (!stayed) scrollTo(0, 0);
  if (main.dataset.place)
    ((focused && document.getElementById(focused)) || main).focus({ preventScroll: true });
  main.dataset.place = place;
  const title = route.collection ? [PAGES.get(route.page), route.collection] : ["Collections"];
  document.title = [...title, "Isotrope"].filter(Boolean).join(" · ");
}

addEventListener("hashchange", show);
show();
