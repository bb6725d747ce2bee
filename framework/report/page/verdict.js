// What the reader needs first: the headline figures, how a step divides, and what to fix.
import { figuresOf, page, parts, placeName, stragglerPlaces, sumOf } from "./data.js";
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

/** @param {Maybe} place */
function headlineTiles(place) {
  const { window, step, steps, stepNs, peakBytes, capacityBytes } = figuresOf(place);
  const devices = [...new Set(page.captures.map((capture) => capture.device))].filter(Boolean);
  const each = place === null ? Math.round(steps / page.captureCount) : steps;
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
  const { window, step, dividedSteps } = figuresOf(place);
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
  const each = place === null ? Math.round(dividedSteps / page.captureCount) : dividedSteps;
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
      `${formatDuration(total)} on the device`,
      hasSteps && each > 1 && `, the mean of ${each} steady steps with the idle time between them`,
      place === null ? "; a mean of the captures. " : ". ",
      "Exposed time is that in which nothing computes.",
    ),
  );
}

/** @param {Maybe} place */
export const verdictSection = (place) =>
  page.captureCount === 0
    ? []
    : [headlineTiles(place), panelRow("wide-first", findingsPanel(place), divisionPanel(place))];
