// How long each step took, and of what it was made.
import { curveChart } from "./curves.js";
import { hasManyCaptures, laneOf, page, parts, sumOf } from "./data.js";
import { note, panel, panelRow, tableLink } from "./dom.js";
import { formatDuration, rangeName } from "./format.js";
import { cellTicks } from "./plot.js";

/** @import {Curve} from "./curves.js" */
/** @import {Maybe, StepGrid} from "./data.js" */

/** @type {(title: string, table: string, grid: StepGrid, curves: Curve[]) => HTMLElement} */
function stepPanel(title, table, { bins, binWidth }, curves) {
  const firsts = bins.map(([first]) => first);
  const chart = curveChart({
    id: `${table}-chart`,
    label: title,
    axis: {
      count: bins.length,
      name: (bin) => rangeName("Step", bins[bin]),
      ticks: (from, to) => cellTicks(firsts, from, to),
    },
    format: formatDuration,
    curves,
    cutsOutliers: true,
  });
  const cut = binWidth > 1 && note(`Each point is the mean of ${binWidth} steps.`);
  return panel(title, [tableLink(table)], ...chart, cut);
}

/** @param {Maybe} place */
function stepTimePanel(place) {
  const { total_ns, interval_ns, least, most } = laneOf(page.steps, place);
  if (!total_ns || total_ns.length < 2) return null;
  const mean = place === null && hasManyCaptures ? ", mean of ranks" : "";
  return stepPanel("Step time", "steps", page.steps, [
    { name: "Shortest to longest", color: "range", shape: "range", values: most, floor: least },
    { name: `Step${mean}`, color: "text", shape: "line", values: total_ns },
    { name: "Interval before it", color: "more", shape: "line", values: interval_ns },
  ]);
}

/** @param {Maybe} place */
function stepPartsPanel(place) {
  const lane = laneOf(page.divisions, place);
  if (!lane.total_ns || lane.total_ns.length < 2) return null;
  const idle = lane.idle_ns?.map((time, bin) =>
    time === null ? null : sumOf([time, lane.idle_before_ns?.[bin] ?? null]),
  );
  return stepPanel(
    "Each step on the device",
    "breakdown",
    page.divisions,
    parts.map(({ name, color, column }) => ({
      name,
      color,
      shape: "stack",
      values: column === "idle_ns" ? idle : lane[column],
    })),
  );
}

/** @param {Maybe} place */
export const stepsSection = (place) => [panelRow("", stepTimePanel(place), stepPartsPanel(place))];
