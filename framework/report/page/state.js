// Everything that the reader chooses lives in the URL's fragment, so a link shows the same thing.
import { page, placeOf, ranksAreNames } from "./data.js";

/** @import {Maybe, Value} from "./data.js" */
/** @typedef {Record<string, Value>} Changes Null or "" removes a setting. */

const settings = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} name */
export const setting = (name) => settings().get(name) ?? "";

/** @type {(name: string, otherwise: number) => number} */
export function numberSetting(name, otherwise) {
  const number = Number.parseFloat(setting(name));
  return Number.isFinite(number) ? number : otherwise;
}

/** @param {Changes} changes */
export function fragmentWith(changes) {
  const changed = settings();
  for (const [name, value] of Object.entries(changes)) {
    if (value === null || value === "") changed.delete(name);
    else changed.set(name, String(value));
  }
  return `#${changed}`;
}

/** Records what is already on the screen. @param {Changes} changes */
export const remember = (changes) => history.replaceState(null, "", fragmentWith(changes));

/** Shows something else, and lets Back return. @param {Changes} changes */
export function navigate(changes) {
  history.pushState(null, "", fragmentWith(changes));
  dispatchEvent(new Event("view" in changes ? "hashchange" : "settingchange"));
}

/** The picked capture, or null for all. @returns {Maybe} */
export function pickedPlace() {
  if (page.captureCount === 1) return 0;
  const rank = numberSetting("rank", NaN);
  const ranked = page.captures.find((capture) => capture.rank === rank);
  return placeOf(ranked?.capture ?? numberSetting("capture", NaN));
}

/** @type {(place: Maybe) => Changes} */
export function picking(place) {
  const changes = { rank: null, capture: null, page: null };
  if (place === null || page.captureCount === 1) return changes;
  const name = ranksAreNames ? "rank" : "capture";
  return { ...changes, [name]: page.captures[place][name] };
}

/** @type {(table: string) => Changes} */
export const opening = (table) => ({ view: "tables", table, search: "", sort: "", page: "" });
