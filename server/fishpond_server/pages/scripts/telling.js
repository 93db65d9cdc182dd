// A player's match as a story, and how far into it the table has got. Moves come faster than they can be followed.

import { requestJson, sleep } from "./requests.js";
import { STEP_MS } from "./table.js";

/** @import { Match } from "./player.js" */

const RETRY_MS = 1000;

export class Telling {
  /** @type {Story | null} */
  story = null;
  /** The move on the table. */
  move = 0;
  /** Whether the pages fail to answer. */
  stuck = false;
  /** What the story was made from. */
  #told = "";
  #asking = false;
  #stopped = false;
  #timer = 0;

  /**
   * @param {Match} match
   * @param {() => number} speed
   * @param {(stepped: boolean) => void} onChange
   */
  constructor(match, speed, onChange) {
    this.match = match;
    this.speed = speed;
    this.onChange = onChange;
  }

  /** Whether the story has moves that the table has not shown. */
  get behind() {
    return this.story !== null && this.move < this.story.steps.length - 1;
  }

  /** Whether the table shows all that the server has said. */
  get caughtUp() {
    return this.#told === this.#known() && !this.behind;
  }

  /** The pages put the match into words with the code that tells a replay, from what this seat was sent. */
  async update() {
    if (this.#asking) return;
    this.#asking = true;
    while (!this.#stopped && this.match.events.length && this.#told !== this.#known()) {
      const known = this.#known();
      const { start, events, seat, end } = this.match;
      /** @type {Story | null} */
      const story = await requestJson("/play/story", { start, events, seat, end }).catch(() => null);
      if (this.#stopped) return;
      this.stuck = !story;
      if (story) this.#take(story, known);
      else {
        this.onChange(false);
        await sleep(RETRY_MS);
      }
    }
    this.#asking = false;
  }

  skip() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    this.move = (this.story?.steps.length ?? 1) - 1;
    this.onChange(false);
  }

  stop() {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  #known() {
    return `${this.match.events.length} ${this.match.seat} ${Boolean(this.match.end)}`;
  }

  /**
   * @param {Story} story
   * @param {string} known
   */
  #take(story, known) {
    const first = !this.story;
    this.story = story;
    this.#told = known;
    // With our clock running, the telling must not use any of it.
    if ((first && this.match.rejoined) || this.match.deadline) this.skip();
    else if (first) this.#show(0);
    else if (this.behind && (!this.#timer || this.#nextIsOurs())) this.#show(this.move + 1);
    else this.onChange(false);
  }

  /** Whether the next move is one that the player has just chosen, and so is waiting to see. */
  #nextIsOurs() {
    const step = this.story?.steps[this.move];
    const { seat } = this.match.start;
    return step?.seat === seat && !step.forfeited.includes(seat);
  }

  /** @param {number} move */
  #show(move) {
    clearTimeout(this.#timer);
    this.move = move;
    const sentences = move ? (this.story?.views[this.match.start.seat][move].words.length ?? 0) : 1;
    const pause = (STEP_MS * Math.min(2, 0.9 + 0.25 * sentences)) / this.speed();
    this.#timer = setTimeout(() => {
      this.#timer = 0;
      if (this.behind) this.#show(this.move + 1);
    }, pause);
    this.onChange(true);
  }
}
