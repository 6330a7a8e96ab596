// All of a page's state is in its address, #/COLLECTION/PAGE?NAME=VALUE, so links keep it.

/** @returns {Route} */
export function currentRoute() {
  const [, path, query] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  const [collection, page] = path.split("/");
  return {
    collection,
    page: collection ? page || "diagnosis" : "collections",
    params: Object.fromEntries(new URLSearchParams(query)),
  };
}

/** Empty parameters are left out. @param {Partial<Route>} route */
export function linkTo({ collection, page = "diagnosis", params = {} }) {
  const given = Object.entries(params).flatMap(([name, value]) => (value ? [[name, value]] : []));
  const query = String(new URLSearchParams(given));
  return `#/${collection ? `${collection}/${page}` : ""}${query && `?${query}`}`;
}

/** A link to this page with some parameters changed. @param {Params} changes */
export function linkWith(changes) {
  const route = currentRoute();
  return linkTo({ ...route, params: { ...route.params, ...changes } });
}

/** Draws the page afresh. */
export const refresh = () => dispatchEvent(new HashChangeEvent("hashchange"));

/** Changes parameters, as a step that Back undoes. @param {Params} changes */
export function go(changes) {
  if (linkWith(changes) !== location.hash) history.pushState(null, "", linkWith(changes));
  refresh();
}

/** Records a change that the page has already made. @param {Params} changes */
export const remember = (changes) => history.replaceState(null, "", linkWith(changes));
