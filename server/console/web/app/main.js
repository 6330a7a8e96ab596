// Draws the page that the address names, whenever the address changes.
import { loadChartLibrary } from "../charts/chart.js";
import { collectionsPage } from "../pages/collections.js";
import { diagnosisPage } from "../pages/diagnosis.js";
import { experimentsPage } from "../pages/experiments.js";
import { searchPage } from "../pages/search.js";
import { thresholdsPage } from "../pages/thresholds.js";
import { versionsPage } from "../pages/versions.js";
import { fill, h } from "../ui/dom.js";
import { failure } from "../ui/states.js";
import { ApiError } from "./api.js";
import { Context } from "./context.js";
import { currentRoute, refresh } from "./route.js";
import { main, showNavigation } from "./shell.js";

/** @type {Record<string, { title: string, draw: (context: Context) => Child | Promise<Child>, charts?: boolean }>} */
const PAGES = {
  diagnosis: { title: "Diagnosis", draw: diagnosisPage, charts: true },
  thresholds: { title: "Thresholds", draw: thresholdsPage, charts: true },
  versions: { title: "Versions", draw: versionsPage },
  search: { title: "Search", draw: searchPage },
  experiments: { title: "Experiments", draw: experimentsPage },
};

/** @param {Route} route @param {AbortSignal} signal */
async function contentOf(route, signal) {
  if (!route.collection) return collectionsPage(route.params, signal);
  if (!Object.hasOwn(PAGES, route.page)) throw new ApiError("NOT_FOUND", "there is no such page");
  const { draw, charts } = PAGES[route.page];
  if (charts) loadChartLibrary().catch(() => {}); // Each chart reports that for itself.
  return draw(await Context.load(route, signal));
}

/** @param {unknown} error */
function errorPage(error) {
  const again = h("button", { onclick: refresh }, "Try again");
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
  const title = route.collection ? [PAGES[route.page]?.title, route.collection] : ["Collections"];
  document.title = [...title, "Isotrope"].filter(Boolean).join(" · ");
}

addEventListener("hashchange", show);
show();
