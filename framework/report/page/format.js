// Figures with readable units, in the same form as in the terminal and in findings.

/** @import {Maybe, Value} from "./data.js" */
/** @typedef {(value: Maybe) => string} Format */

export const unknown = "–";
export const timeUnits = ["ns", "µs", "ms", "s"];
const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });
const significant = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });

/** @type {(step: number, units: string[]) => Format} */
const scaled = (step, units) => (value) => {
  if (value === null) return unknown;
  let unit = 0;
  for (; unit + 1 < units.length && Math.abs(value) >= step; ++unit) value /= step;
  return `${value.toFixed(unit === 0 ? 0 : Math.abs(value) < 10 ? 2 : 1)} ${units[unit]}`;
};

export const formatDuration = scaled(1000, timeUnits);
export const formatBytes = scaled(1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
export const formatRate = scaled(1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]);

/** @type {Format} */
export const formatCount = (value) => (value === null ? unknown : grouped.format(value));

/** @type {Format} */
export function formatShare(share) {
  if (share === null || !Number.isFinite(share)) return unknown;
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(share * 100).toFixed(1)}%`;
}

/** @type {(format: Format) => Format} */
export const signed = (format) => (value) =>
  value ? (value > 0 ? "+" : "−") + format(Math.abs(value)) : format(value);

/** For an axis: "2.50 ms" becomes "2.5 ms". @type {(format: Format, value: number) => string} */
export const formatTick = (format, value) =>
  value === 0 ? "0" : format(value).replace(/(\.\d*[1-9])0+\b|\.0+\b/, "$1");

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(noun: string, range: [number, number]) => string} */
export const rangeName = (noun, [first, last]) =>
  first === last ? `${noun} ${first}` : `${noun}s ${first}–${last}`;

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Makes control and direction characters visible. @param {string} text */
export const visible = (text) =>
  text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/**
 * A column's unit follows from its name.
 * @type {(column: {name: string, type: string}) => (value: Value) => string}
 */
export function formatFor({ name, type }) {
  /** @type {Format} */
  let format = String;
  if (name.endsWith("_ns")) format = formatDuration;
  else if (name.endsWith("bytes_per_second")) format = formatRate;
  else if (/(^|_)bytes$/.test(name)) format = formatBytes;
  else if (/(^|_)share$/.test(name)) format = formatShare;
  else if (type === "float") format = (value) => significant.format(value ?? 0);
  else if (/(^|_)(count|value)$/.test(name)) format = formatCount;
  if (name.startsWith("change_")) format = signed(format);
  return (value) => (typeof value === "number" ? format(value) : (value ?? unknown));
}
