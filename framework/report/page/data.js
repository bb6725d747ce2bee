// The document that html.cpp writes, and ways to read it.

/**
 * @typedef {number | null} Maybe
 * @typedef {string | number | null} Value
 * @typedef {Record<string, any>} Row A table's row, by column name.
 *
 * @typedef {object} Table
 * @property {string} name `NAME/all` holds the rows of NAME folded over all captures.
 * @property {string} about
 * @property {number} total rows in the report; `rows` may hold fewer
 * @property {{name: string, type: string}[]} columns
 * @property {Maybe[][]} rows Text is an index into `names`.
 *
 * @typedef {object} Figures Of one capture, or means over all.
 * @property {number[]} window compute, exposed communication, exposed copies and idle; or empty
 * @property {number[]} step the same for the mean step
 * @property {number} dividedSteps how many steps `step` is the mean of
 * @property {number} steps
 * @property {Maybe} stepNs the mean, without the first of several
 * @property {number} kernelNs
 * @property {Maybe} peakBytes
 * @property {Maybe} capacityBytes
 *
 * @typedef {Figures & {capture: number, rank: Maybe, device: string, straggler: boolean}} Capture
 * @typedef {{binWidth: number, bins: [number, number][]}} Bins Each bin's first and last value.
 * @typedef {Record<string, Maybe[] | undefined>} Curves Values by column, then by bin.
 * @typedef {Bins & {lanes: Curves[]}} StepGrid One more lane, the last, is that of all captures.
 * @typedef {{start: number, width: number, curves: Curves}} Series
 * @typedef {{name: string, group: string, cells: [number, number, Maybe, Maybe][]}} Transport
 *
 * @typedef {object} TimelineLane
 * @property {number} shift from the capture's own `start_ns` to the timeline's axis
 * @property {number} start
 * @property {number} end
 * @property {number} width of a slice
 * @property {boolean} corrected whether its clock was aligned by collectives
 * @property {[number, number][]} steps number and `start_ns`
 * @property {string} slices
 *
 * @typedef {object} Page Arrays of lanes run parallel to `captures`; an index there is a *place*.
 * @property {string} version
 * @property {boolean} complete
 * @property {number} captureCount in the report; `captures` may hold fewer
 * @property {number} runs that the captures belong to
 * @property {number} synthetic how many captures were generated
 * @property {Figures} all
 * @property {Capture[]} captures
 * @property {StepGrid} steps
 * @property {StepGrid} divisions
 * @property {(Series | null)[]} memory
 * @property {(Series | null)[]} memoryPlan
 * @property {(Series | null)[]} inputWaits
 * @property {Bins & {byPosition: boolean, leftOut: number, transports: Transport[]}} links
 * @property {{runs: number, lanes: (TimelineLane | null)[]}} timeline
 * @property {Table[]} tables those that have rows
 * @property {number} tablesLeftOut
 * @property {string[]} names
 */

/** @type {Page} */
export const page = JSON.parse(document.getElementById("data")?.textContent ?? "");
export const hasManyCaptures = page.captureCount > 1;
export const places = page.captures.map((_, place) => place);
export const stragglerPlaces = places.filter((place) => page.captures[place].straggler);
export const reportTables = page.tables
  .filter((table) => !table.name.endsWith("/all"))
  .sort((a, b) => a.name.localeCompare(b.name, "en"));
/** Whether a rank alone tells the captures apart. */
export const ranksAreNames =
  new Set([null, ...page.captures.map((capture) => capture.rank)]).size > places.length;

/** The parts of a step, in the order of `Figures`. A colour names a CSS variable. */
export const parts = [
  { name: "Compute", column: "compute_ns", color: "compute" },
  { name: "Exposed communication", column: "exposed_communication_ns", color: "communication" },
  { name: "Exposed copies", column: "exposed_copy_ns", color: "copy" },
  { name: "Idle", column: "idle_ns", color: "idle" },
];

/** @param {string} name */
export const tableNamed = (name) => page.tables.find((table) => table.name === name);

/** @type {(table: Table, row: Maybe[], column: number) => Value} */
export function valueAt(table, row, column) {
  const value = row[column];
  return value !== null && table.columns[column].type === "text" ? page.names[value] : value;
}

/**
 * A table's rows about one capture or the whole job; all rows if `place` is null.
 * @type {(table: Table, place: Maybe) => Maybe[][]}
 */
export function rowsAbout(table, place) {
  if (place === null) return table.rows;
  const { capture } = page.captures[place];
  return table.rows.filter((row) => row[0] === capture || row[0] === null);
}

/** @type {(name: string, place?: Maybe) => Row[]} */
export function rowsOf(name, place = null) {
  const table = tableNamed(name);
  if (!table) return [];
  return rowsAbout(table, place).map((row) =>
    Object.fromEntries(table.columns.map(({ name }, at) => [name, valueAt(table, row, at)])),
  );
}

/** @type {(capture: Maybe) => Maybe} */
export function placeOf(capture) {
  const place = page.captures.findIndex((one) => one.capture === capture);
  return place < 0 ? null : place;
}

/** @type {(capture: Row) => string} */
export function captureName({ capture, rank }) {
  if (rank === null) return `capture ${capture}`;
  return ranksAreNames ? `rank ${rank}` : `rank ${rank} #${capture}`;
}

/** @param {number} place */
export const placeName = (place) => captureName(page.captures[place]);

/** @param {Maybe} place */
export const figuresOf = (place) => (place === null ? page.all : page.captures[place]);

/** @type {(grid: StepGrid, place: Maybe) => Curves} */
export const laneOf = (grid, place) => grid.lanes[place ?? places.length];

/** @param {Maybe[] | undefined} values */
export const known = (values) => (values ?? []).filter((value) => value !== null);

/** @param {Maybe[]} values */
export const sumOf = (values) => known(values).reduce((sum, value) => sum + value, 0);

/** @param {Maybe[]} values */
export const maxOf = (values) => known(values).reduce((most, value) => Math.max(most, value), 0);

/** @param {Maybe[]} values */
export function medianOf(values) {
  const sorted = Float64Array.from(known(values)).sort();
  const last = sorted.length - 1;
  return last < 0 ? 0 : (sorted[Math.floor(last / 2)] + sorted[Math.ceil(last / 2)]) / 2;
}

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
