// What the reader needs first: the headline figures, how a step divides, and what to fix.
import { figuresOf, medianOf, page, parts, placeName, stragglerPlaces, sumOf } from "./data.js";
import {
  bar,
  element,
  link,
  listing,
  note,
  panel,
  panelRow,
  swatch,
  tableLink,
  tile,
} from "./dom.js";
import { findingsPanel } from "./findings.js";
import {
  capitalised,
  counted,
  formatBytes,
  formatCount,
  formatDuration,
  formatShare,
} from "./format.js";
import { picking } from "./state.js";

/** @import {Maybe} from "./data.js" */

/** The picked capture's count, or the usual one of those that have steps.
 * @type {(count: "steps" | "dividedSteps", place: Maybe) => number} */
const stepCount = (count, place) =>
  place === null
    ? Math.round(medianOf(page.captures.map((capture) => capture[count] || null)))
    : page.captures[place][count];

/** @param {Maybe} place */
function headlineTiles(place) {
  const { window, step, stepNs, peakBytes, capacityBytes } = figuresOf(place);
  const devices = [...new Set(page.captures.map((capture) => capture.device))].filter(Boolean);
  const each = stepCount("steps", place);
  const division = step.length > 0 ? step : window;
  const [straggler] = stragglerPlaces;
  const tiles = [
    place === null
      ? tile("Captures", formatCount(page.captureCount), devices.slice(0, 3).join(", "))
      : tile("Capture", capitalised(placeName(place)), page.captures[place].device),
    stepNs !== null &&
      tile(
        "Mean step",
        formatDuration(stepNs),
        counted(each, "step") + (each > 1 ? ", first left out" : ""),
      ),
    sumOf(division) > 0 &&
      tile(
        "Computing",
        formatShare(division[0] / sumOf(division)),
        step.length > 0 ? "of a step" : "of the recording",
      ),
    peakBytes !== null &&
      tile(
        "Peak memory",
        formatBytes(peakBytes),
        capacityBytes
          ? `${formatShare(peakBytes / capacityBytes)} of ${formatBytes(capacityBytes)}`
          : "",
      ),
    straggler !== undefined &&
      tile(
        "Straggler",
        link(picking(straggler), capitalised(placeName(straggler))),
        stragglerPlaces.length > 1
          ? `and ${stragglerPlaces.length - 1} more`
          : "holds the job back",
      ),
  ];
  return element("dl", "tiles", ...tiles);
}

/** @param {Maybe} place */
function divisionPanel(place) {
  const { window, step } = figuresOf(place);
  const hasSteps = sumOf(step) > 0;
  const division = hasSteps ? step : window;
  const total = sumOf(division);
  if (total === 0) return null;
  const comparesWindow = window.some(
    (time, at) => Math.abs(time / sumOf(window) - division[at] / total) > 0.02,
  );
  const rows = parts.map(({ name, color }, at) => [
    element("span", "", swatch(color), name),
    formatDuration(division[at]),
    element("strong", "", formatShare(division[at] / total)),
    ...(comparesWindow ? [formatShare(window[at] / sumOf(window))] : []),
  ]);
  /** @type {[string, string?][]} */
  const headings = [["Part"], ["Time", "number"], ["Share", "number"]];
  if (comparesWindow) headings.push(["Whole recording", "number muted optional"]);
  const each = stepCount("dividedSteps", place);
  return panel(
    hasSteps ? "How a step divides" : "How the recording divides",
    [tableLink("breakdown")],
    element(
      "div",
      "division",
      bar(...parts.map(({ color }, at) => ({ color, share: division[at] / total }))),
    ),
    listing(headings, rows),
    note(
      `${formatDuration(total)} on ${place === null ? "the mean" : "the"} device`,
      hasSteps &&
        each > 1 &&
        `, over ${formatCount(each)} steady steps and the idle time between them`,
      ". Exposed time is time in which nothing computes.",
    ),
  );
}

/** @param {Maybe} place */
export const verdictSection = (place) =>
  page.captureCount === 0
    ? []
    : [headlineTiles(place), panelRow("wide-first", findingsPanel(place), divisionPanel(place))];
