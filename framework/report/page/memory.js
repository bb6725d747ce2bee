// Device memory over time, or along the graph's plan.
import { curveChart, seriesAxis } from "./curves.js";
import { hasManyCaptures, page, placeName, places } from "./data.js";
import { note, panel, panelRow, tableLink } from "./dom.js";
import { formatBytes, formatDuration } from "./format.js";

/** @import {Maybe, Series} from "./data.js" */

/** The picked capture's series, or that of the capture with the highest peak.
 * @type {(lanes: (Series | null)[], picked: Maybe) => {series: Series | null, whose: string}} */
function fullestSeries(lanes, picked) {
  const peak = (/** @type {number} */ place) => page.captures[place].peakBytes ?? 0;
  const place = picked ?? places.filter((one) => lanes[one]).sort((a, b) => peak(b) - peak(a))[0];
  if (!lanes[place] || !hasManyCaptures) return { series: lanes[place], whose: "" };
  const why = picked === null ? " (highest peak)" : "";
  return { series: lanes[place], whose: `, ${placeName(place)}${why}` };
}

/** @param {Maybe} picked */
function measuredMemoryPanel(picked) {
  const { series, whose } = fullestSeries(page.memory, picked);
  if (!series) return null;
  const { allocated_bytes, reserved_bytes } = series.curves;
  return panel(
    `Memory over time${whose}`,
    [tableLink("memory_timeline")],
    ...curveChart({
      id: "memory-chart",
      label: "Device memory over time",
      axis: seriesAxis(series),
      format: formatBytes,
      curves: [
        { name: "Reserved", color: "range", shape: "area", values: reserved_bytes },
        { name: "Allocated", color: "neutral", shape: "area", values: allocated_bytes },
      ],
    }),
    note(`The highest use in each ${formatDuration(series.width)}, on the capture’s own clock.`),
  );
}

/** @param {Maybe} picked */
function plannedMemoryPanel(picked) {
  const { series, whose } = fullestSeries(page.memoryPlan, picked);
  if (!series) return null;
  return panel(
    `Memory plan${whose}`,
    [tableLink("memory_nodes")],
    ...curveChart({
      id: "memory-plan-chart",
      label: "Planned device memory along the graph",
      axis: seriesAxis(series, "Node"),
      format: formatBytes,
      curves: [
        { name: "Planned use", color: "neutral", shape: "area", values: series.curves.usage_bytes },
      ],
    }),
    note("By node, in the order of execution."),
  );
}

/** @param {Maybe} place */
export const memorySection = (place) => [
  panelRow("", measuredMemoryPanel(place), plannedMemoryPanel(place)),
];
