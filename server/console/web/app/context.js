import { versionName } from "../ui/format.js";
import { call, callSlowly } from "./api.js";

const REPLIES_KEPT = 64;

/** @type {Map<string, unknown>} By revision, so that none is ever stale. */
const replies = new Map();

/** What every page of one collection starts from. */
export class Context {
  /** Makes only calls that take no time at any size. @param {Omit<Route, "page">} route @param {AbortSignal} signal */
  static async load({ collection, params }, signal) {
    const [described, { versions }, { sets }] = await Promise.all(
      ["DescribeCollection", "ListVersions", "ListEvaluationSets"].map((method) =>
        call(method, { collection }, signal),
      ),
    );
    // A key may know the collection only by this alias.
    return new Context(
      { ...described.collection, name: collection },
      versions,
      sets,
      params,
      signal,
    );
  }

  /**
   * @param {Collection} collection
   * @param {Version[]} versions
   * @param {SetSummary[]} sets
   * @param {Params} params
   * @param {AbortSignal} signal Aborts when the reader leaves the page.
   */
  constructor(collection, versions, sets, params, signal) {
    this.collection = collection;
    this.versions = versions;
    this.sets = sets;
    this.params = params;
    this.signal = signal;
    this.loaded = versions.filter((version) => version.loaded);
    this.live = versions.find(({ labels }) => labels.includes("live")) ?? versions[0];
    this.tenant = (collection.tenant_field && params.tenant) || undefined;
  }

  reloaded() {
    return Context.load({ collection: this.collection.name, params: this.params }, this.signal);
  }

  /** @param {string} method @param {object} request */
  read(method, request = {}, send = call) {
    return send(method, { collection: this.collection.name, ...request }, this.signal);
  }

  /** Goes on even if the reader leaves. @param {string} method @param {object} request */
  change(method, request = {}) {
    return call(method, { collection: this.collection.name, ...request });
  }

  /** As `read`, for a reply that takes computing. @param {string} method @param {object} request */
  async measure(method, request, { slow = false } = {}) {
    const key = JSON.stringify([this.collection, method, request]);
    const reply = replies.get(key) ?? (await this.read(method, request, slow ? callSlowly : call));
    replies.delete(key);
    replies.set(key, reply);
    if (replies.size > REPLIES_KEPT) replies.delete([...replies.keys()][0]);
    return reply;
  }

  /** The loaded version of this number or label. @param {string | undefined} name */
  find(name = "") {
    return this.loaded.find(({ number, labels }) => `${number}` === name || labels.includes(name));
  }

  /** The versions to show unless the reader chooses: raw and live, or live and the newest. */
  usualPair() {
    const [oldest, newest] = [this.loaded[0], this.loaded[this.loaded.length - 1]];
    return [...new Set([oldest, oldest === this.live ? newest : this.live])];
  }

  /** @returns {import("../ui/controls.js").Options} */
  versionOptions(versions = this.loaded) {
    return versions.map((version) => [
      `${version.number}`,
      versionName(version) + (version === this.live ? " (live)" : ""),
    ]);
  }
}
