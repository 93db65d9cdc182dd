// Cards, drawn and spoken.

import { make } from "./dom.js";

// The selector keeps phones from drawing a suit as an emoji.
/** @type {Record<string, string>} */
const SUITS = { C: "♣\ufe0e", D: "♦\ufe0e", H: "♥\ufe0e", S: "♠\ufe0e" };
/** @type {Record<string, string>} */
const WORDS = { C: "clubs", D: "diamonds", H: "hearts", S: "spades", A: "ace", T: "10", J: "jack", Q: "queen", K: "king" };

export const RANKS = "A23456789TJQK";

/** @param {string | null} hand */
export const cardsOf = (hand) => (hand ? hand.split(" ") : []);

/** @param {string} what A rank or a card. */
export const shortName = ([rank, suit]) => (rank === "T" ? "10" : rank) + (SUITS[suit] ?? "");

/** @param {string} what A rank, for "queens"; or a card, for "queen of hearts". */
export const spokenName = ([rank, suit]) => (WORDS[rank] ?? rank) + (suit ? ` of ${WORDS[suit]}` : "s");

/** @param {string} what */
export const isRed = (what) => /.[DH]/.test(what);

/** @param {string | null} card Null for one that is face down. */
export function cardFace(card) {
  if (!card) return make("span", "card back");
  const suit = SUITS[card[1]];
  return make("span", isRed(card) ? "card red" : "card", make("b", "", `${shortName(card[0])}\n${suit}`), make("i", "", suit));
}
