/** @import { Fighter } from "../types.ts" */

const FIGHTERS = [
  "#3fd8ff",
  "#ff6b6b",
  "#ffb443",
  "#8ce563",
  "#d18cff",
  "#ff8fcb",
  "#4fe6bd",
  "#e6dc78",
];

/** Of skills, buffs and pickups. */
export const TINTS = {
  health: "#5be37d",
  shot: "#e8edfa",
  bolt: "#ffa13d",
  nova: "#7cc4ff",
  stealth: "#b79bff",
  haste: "#ffe14a",
  power: "#ff5c8a",
  chill: "#7cc4ff",
  shield: "#e8edfa",
};

export const NIGHT = "#0a0d16";
export const DANGER = "#ff5252";

/** @param {Fighter | undefined} fighter */
export const colorOf = (fighter) => (fighter && FIGHTERS[fighter.fields.color]) ?? "#93a0bf";
