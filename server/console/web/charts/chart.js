// The element that every chart is drawn in, by BokehJS, in the page's own colours and type.
import { fill, h } from "../ui/dom.js";
import { failure } from "../ui/states.js";
import { THEME_CHANGED } from "../ui/theme.js";

/**
 * @typedef {object} Axis
 * @property {[number, number]} range
 * @property {string} [label] Without one, the axis is not drawn. Never a user's text.
 * @property {boolean} [log]
 * @property {number[]} [ticks]
 * @property {string} [format] A numbro format, such as "0%".
 *
 * @typedef {{ x: number, y: number, distanceTo: (x: number, y: number) => number }} Pointer
 *
 * @typedef {object} Drawing
 * @property {string} description For those who cannot see it.
 * @property {Axis} x
 * @property {Axis} y
 * @property {(figure: any, colour: (name: string) => string) => void} draw
 * @property {(pointer: Pointer) => Child} [explain] The tooltip.
 */

/** @param {string} file */
function loadScript(file) {
  return new Promise((onload, reject) => {
    const onerror = () => reject({ code: "UNAVAILABLE", message: "the charts did not load" });
    const script = h("script", { src: `vendor/${file}`, onload, onerror });
    script.async = false; // Fetched together, and run in order.
    document.head.append(script);
  });
}

/** @type {Promise<unknown> | undefined} A report has the library already. */
let loading = "Bokeh" in window ? Promise.resolve() : undefined;

function loadChartLibrary() {
  loading ??= Promise.all(["bokeh.min.js", "bokeh-api.min.js"].map(loadScript)).catch((error) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

/** Lets the library start while the server computes. Each chart reports a failure for itself. */
export const preloadCharts = () => void loadChartLibrary().catch(() => {});

/** @param {Axis} axis */
const typeOf = ({ label, log }) => (label ? (log ? "log" : "linear") : null);

/** @param {Drawing} drawing @param {(name: string) => string} colour @param {HTMLElement} place */
function emptyFigure({ x, y }, colour, place) {
  const { clientWidth: width, clientHeight: height } = place;
  const font = getComputedStyle(place).fontFamily;
  const figure = Bokeh.Plotting.figure({
    width,
    height,
    tools: [],
    toolbar_location: null,
    context_menu: null,

    background_fill_color: null,
    border_fill_color: null,
    outline_line_color: null,
    min_border: x.label ? 10 : 0,
    min_border_right: x.label ? 16 : 0,
    x_range: x.range,
    y_range: y.range,
    x_axis_type: typeOf(x),
    y_axis_type: typeOf(y),
  });
  for (const [axis, drawn, grid] of [
    [x, figure.xaxes[0], figure.xgrids[0]],
    [y, figure.yaxes[0], figure.ygrids[0]],
  ]) {
    if (!drawn) continue;
    grid.grid_line_color = colour("grid");
    drawn.setv({
      axis_label: axis.label,
      axis_line_color: axis === x ? colour("edge") : null,
      major_tick_line_color: null,
      minor_tick_line_color: null,
      major_tick_out: 2,
      axis_label_text_font_style: "normal",
    });
    for (const text of ["axis_label_text", "major_label_text"]) {
      drawn.setv({ [`${text}_font`]: font, [`${text}_font_size`]: "12px" });
      drawn.setv({ [`${text}_color`]: colour("muted") });
    }
    if (axis.ticks) drawn.ticker = grid.ticker = new Bokeh.FixedTicker({ ticks: axis.ticks });
    if (axis.format) drawn.formatter = new Bokeh.NumeralTickFormatter({ format: axis.format });
  }
  return figure;
}

class Chart extends HTMLElement {
  /** @type {Drawing} */
  drawing = /** @type {any} */ (null);
  #tooltip = h("div.tooltip", { hidden: true });
  /** @type {any} */
  #view;
  #work = Promise.resolve();

  // Drawing is asynchronous, so each change waits for the one before.
  #update = () => {
    this.setAttribute("aria-busy", "true");
    this.#work = this.#work
      .then(() => this.#draw())
      .catch((error) => void fill(this, failure(error)))
      .finally(() => this.removeAttribute("aria-busy"));
  };

  // The library could stretch the chart itself, but would then paint each one twice at the start.
  #resizing = new ResizeObserver(() => {
    if (this.#view && this.#view.model.width !== this.clientWidth) this.#update();
  });

  connectedCallback() {
    this.#resizing.observe(this);
    addEventListener(THEME_CHANGED, this.#update);
    this.onpointermove = (event) => this.#explain(event);
    this.onpointerleave = () => this.#tooltip.setAttribute("hidden", "");
    this.#update();
  }

  disconnectedCallback() {
    this.#resizing.disconnect();
    removeEventListener(THEME_CHANGED, this.#update);
    this.#update();
  }

  async #draw() {
    await loadChartLibrary();
    this.#view?.model.document?.clear();
    this.#view = undefined;
    if (!this.isConnected) return;
    const colour = (/** @type {string} */ name) => {
      this.style.color = `var(--${name})`;
      return getComputedStyle(this).color;
    };
    const figure = emptyFigure(this.drawing, colour, this);
    this.drawing.draw(figure, colour);
    const canvas = h("div.canvas");
    fill(this, canvas, this.#tooltip);
    this.#view = await Bokeh.Plotting.show(figure, canvas);
    if (figure.width !== this.clientWidth) await this.#draw();
  }

  /** @param {PointerEvent} event */
  #explain({ clientX, clientY }) {
    if (!this.#view) return;
    const { x_scale, y_scale, bbox } = this.#view.frame;
    const box = this.getBoundingClientRect();
    const [left, top] = [clientX - box.left, clientY - box.top];
    const content =
      bbox.contains(left, top) &&
      this.drawing.explain?.({
        x: x_scale.invert(left),
        y: y_scale.invert(top),
        distanceTo: (x, y) => Math.hypot(x_scale.compute(x) - left, y_scale.compute(y) - top),
      });
    fill(this.#tooltip, content).hidden = !content;
    this.#tooltip.style.left = `${left}px`;
    this.#tooltip.style.top = `${top}px`;
    this.#tooltip.classList.toggle("leftward", left > box.width / 2);
  }
}

customElements.define("isotrope-chart", Chart);

/** @param {Drawing} drawing @returns {HTMLElement} */
export function chart(drawing) {
  const element = h("isotrope-chart", { role: "img", "aria-label": drawing.description });
  element.drawing = drawing;
  return element;
}
