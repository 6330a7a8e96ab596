import { h } from "../ui/dom.js";
import { percent, whole } from "../ui/format.js";
import { chart } from "./chart.js";
import { colourOf, key, legend, MARKERS } from "./series.js";

const HOVER_PIXELS = 12;

/**
 * The largest groups get a colour and a marker each, and the rest are grey.
 * @param {ProjectedRecord[]} records
 * @param {Series} series
 */
function layersOf(records, series) {
  const largest = [...Map.groupBy(records, (record) => record.group)]
    .filter(([name]) => name !== "")
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, MARKERS.length);
  if (largest.length === 0) return [{ ...series, marker: "circle", records }];
  const rest = records.filter((record) => largest.every(([name]) => name !== record.group));
  return [
    { name: "Others", colour: "edge", marker: "circle", records: rest },
    ...largest.map(([name, records], i) => ({
      name,
      colour: colourOf(i),
      marker: MARKERS[i],
      records,
    })),
  ].filter((layer) => layer.records.length > 0);
}

/**
 * Records as points in a disc: the unit sphere's shadow or, centred, the least that holds them.
 * @param {Series} series
 * @param {Projection} projection
 * @param {boolean} centred
 */
export function projectionChart(series, { records, x_share, y_share }, centred) {
  const radius = centred
    ? 1.03 * Math.max(1e-6, ...records.map(({ x, y }) => Math.hypot(x, y)))
    : 1;
  /** @type {import("./chart.js").Axis} */
  const axis = { range: [-radius, radius] };
  const layers = layersOf(records, series);
  const drawing = chart({
    description: `${whole(records.length)} records under ${series.name}, in two dimensions`,
    x: axis,
    y: axis,
    draw(figure, colour) {
      for (const { records, marker, colour: name } of layers) {
        const [x, y] = [records.map((record) => record.x), records.map((record) => record.y)];
        const paint = { fill_color: colour(name), fill_alpha: 0.55, line_color: null };
        figure.scatter({ x, y, marker, size: layers.length > 1 ? 4.5 : 3.5, ...paint });
      }
    },
    explain(pointer) {
      const distances = records.map(({ x, y }) => pointer.distanceTo(x, y));
      const least = Math.min(...distances);
      if (least > HOVER_PIXELS) return null;
      const { id, text, group } = records[distances.indexOf(least)];
      return [h("strong", text), h("code", id), h("span.about", group)];
    },
  });
  const kept = `${percent(x_share + y_share)} of ${centred ? "variance" : "squared length"}`;
  return h(
    "figure.projection",
    drawing,
    layers[0].name !== series.name && legend(layers.map((layer) => key(layer, layer.marker))),
    h("figcaption.about", `${whole(records.length)} records; ${kept}`),
  );
}
