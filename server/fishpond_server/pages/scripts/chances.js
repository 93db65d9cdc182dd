// The chart of the winning chances, with the same in words.

import { find, make } from "./dom.js";

/**
 * A seat's review, as far as the seat had got at a move.
 * @param {Review} review
 * @param {number} move
 * @returns {Review}
 */
export function reviewUpTo({ lines, marks }, move) {
  return {
    lines: lines.map(({ seat, points }) => ({ seat, points: points.filter(([at]) => at <= move) })),
    marks: marks.filter((mark) => mark.move <= move),
  };
}

export class Chances {
  /** @type {Review | null} */
  #listed = null;

  /**
   * @param {HTMLElement} figure
   * @param {Story} story
   * @param {(move: number) => void} seek
   */
  constructor(figure, story, seek) {
    this.figure = figure;
    this.names = story.names;
    this.moves = Math.max(1, story.steps.length - 1);
    this.resultAt = story.winners?.length ? story.steps.length - 1 : null;
    this.chart = find("svg", figure);
    this.chart.addEventListener("click", ({ clientX }) => {
      const { left, width } = this.chart.getBoundingClientRect();
      seek(Math.round(((clientX - left) / width) * this.moves));
    });
  }

  /**
   * @param {Review | null} review
   * @param {number} move
   */
  draw(review, move) {
    this.figure.hidden = !review;
    if (!review) return;
    const { lines, marks } = review;
    const own = lines.length === 1;
    // At two seats, one line is the other upside down.
    const drawn = lines.length === 2 ? lines.slice(0, 1) : lines;
    /** @param {number} at */
    const x = (at) => (100 * at) / this.moves;
    const curves = drawn.map(({ seat, points }) =>
      shape("polyline", { class: `line-${seat}`, points: points.map(([at, share]) => `${x(at)},${100 - share}`).join(" ") }),
    );
    const dots = marks.map(({ move: at, seat, kind }) => {
      const share = shareAt(drawn.find((line) => line.seat === seat) ?? drawn[0], at) ?? 50;
      const place = shape("svg", { x: `${x(at)}%`, y: `${100 - share}%` });
      place.append(shape("path", { class: `mark ${kind}`, d: kind === "costly" ? "M-5-4h10l-5 9z" : "M0-3.5a3.5 3.5 0 1 0 .01 0" }));
      return place;
    });
    const plot = shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" });
    plot.append(shape("path", { class: "even", d: "M0 50h100" }), shape("path", { class: "now", d: `M${x(move)} 0v100` }), ...curves);
    this.chart.replaceChildren(plot, ...dots);
    find(".legend", this.figure).replaceChildren(
      ...lines.map((line) =>
        make("span", drawn.includes(line) ? `line-${line.seat}` : "", make("span", "", this.names[line.seat]), ` ${percent(line, move)} `),
      ),
    );
    const costly = make("span", "mark costly", "costly move");
    const luck = [make("span", "mark lucky", "lucky"), " ", make("span", "mark unlucky", "unlucky"), " "];
    const source = move === this.resultAt ? "The result. " : own ? "Estimated from what this seat knew at its last turn. " : "Estimates. ";
    find(".note", this.figure).replaceChildren(source, ...(own ? [] : luck), costly);
    if (review !== this.#listed) this.#list((this.#listed = review));
  }

  /** @param {Review} review */
  #list({ lines, marks }) {
    /** @type {(tag: "th" | "td", texts: string[]) => HTMLElement} */
    const row = (tag, texts) => make("tr", "", ...texts.map((text) => make(tag, "", text)));
    const moves = new Set([...lines[0].points.map(([at]) => at), ...marks.map((mark) => mark.move)]);
    const rows = [...moves].sort((a, b) => a - b).map((at) => {
      const notes = marks.filter((mark) => mark.move === at).map((mark) => mark.text);
      return row("td", [at ? `Move ${at}` : "The deal", ...lines.map((line) => percent(line, at)), notes.join(" ")]);
    });
    find("thead", this.figure).replaceChildren(row("th", ["After", ...lines.map(({ seat }) => this.names[seat]), "Notes"]));
    find("tbody", this.figure).replaceChildren(...rows);
  }
}

/** @type {(line: Review["lines"][0], move: number) => number | undefined} */
const shareAt = ({ points }, move) => points.filter(([at]) => at <= move).at(-1)?.[1];

/** @type {(line: Review["lines"][0], move: number) => string} */
const percent = (line, move) => (shareAt(line, move) === undefined ? "–" : `${shareAt(line, move)}%`);

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}
