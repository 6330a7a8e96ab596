/** Vertical lines that follow the threshold, without their chart being drawn again. */
export class Marker {
  /** @type {any[]} */
  #spans = [];
  /** @type {(number | undefined)[]} */
  #places = [];
  #colours;

  /** @param {string[]} colours One for each line. */
  constructor(colours) {
    this.#colours = colours;
  }

  /** @param {any} figure @param {(name: string) => string} colour */
  draw(figure, colour) {
    this.#spans = this.#colours.map(
      (name) =>
        new Bokeh.Span({
          dimension: "height",
          line_color: colour(name),
          line_width: 1.5,
          line_dash: [2, 3],
        }),
    );
    for (const span of this.#spans) figure.add_layout(span);
    this.move(this.#places);
  }

  /** @param {(number | undefined)[]} places */
  move(places) {
    this.#places = places;
    for (const [i, span] of this.#spans.entries()) span.location = places[i] ?? null;
  }
}
