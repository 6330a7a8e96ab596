// Numbers and names as people read them. A figure that is absent is a dash.

/** @typedef {number | string | undefined} Figure 64-bit integers arrive as strings. */

/** @param {Intl.NumberFormatOptions} options */
function formatter(options) {
  const format = new Intl.NumberFormat("en", { signDisplay: "negative", ...options });
  return (/** @type {Figure} */ value) =>
    value === undefined ? "–" : format.format(Number(value)).replace("-", "−");
}

/** @param {number} digits */
const places = (digits) => ({ minimumFractionDigits: digits, maximumFractionDigits: digits });

export const whole = formatter(places(0));
export const fixed2 = formatter(places(2));
export const fixed3 = formatter(places(3));
export const signed = formatter({ ...places(3), signDisplay: "exceptZero" });
export const percent = formatter({ ...places(1), style: "percent" });
export const signedPercent = formatter({
  ...places(1),
  style: "percent",
  signDisplay: "exceptZero",
});
export const rough = formatter({ maximumSignificantDigits: 3 });
export const roughPercent = formatter({ maximumSignificantDigits: 4, style: "percent" });

/** @param {Figure} count @param {string} one @param {string} many */
export function counted(count, one, many = `${one}s`) {
  return `${whole(count)} ${Number(count) === 1 ? one : many}`;
}

/** @param {number} p */
export const pValue = (p) => (p < 0.001 ? "< 0.001" : fixed3(p));

const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} timestamp */
export const when = (timestamp) => moment.format(new Date(timestamp));

/** A spec without its options. @param {string} spec */
export const methodOf = (spec) => spec.split(":")[0];

/** @param {{ number: number, spec: string }} version */
export const versionName = ({ number, spec }) => `v${number} ${methodOf(spec)}`;

/** @type {Record<string, string>} */
const METRICS = {
  METRIC_NDCG: "nDCG@k",
  METRIC_RECALL: "Recall@k",
  METRIC_PRECISION: "Precision@k",
  METRIC_MRR: "MRR@k",
  METRIC_MAP: "MAP@k",
  METRIC_TOP1: "Top-1",
  METRIC_SPEARMAN: "Spearman",
};

/** @param {Measure} measure */
export const measureName = ({ metric, k }) => METRICS[metric].replace("@k", `@${k}`);
