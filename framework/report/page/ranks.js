// Ranks side by side: a heat map of rank by step, and how each rank's time divides.
import { known, maxOf, medianOf, page, parts, places, stragglerPlaces, sumOf } from "./data.js";
import { choice, element, legend, note, panel, panelRow, tableLink } from "./dom.js";
import { formatDuration, formatShare, formatTick, rangeName, signed } from "./format.js";
import { laneName, layLanes } from "./lanes.js";
import {
  axisHeight,
  blend,
  cellCenters,
  cellTicks,
  drawLabel,
  drawTicks,
  plotFigure,
  themeColor,
  themeRgb,
  timeTicks,
} from "./plot.js";

/** @import {Curves, Maybe, StepGrid} from "./data.js" */
/** @typedef {{key: string, name: string, grid: StepGrid, read: (lane: Curves) => Maybe[] | undefined}} Metric */

/** Ranks that wait for each other all take the same time; only the work between waits differs.
 * @param {Curves} lane */
const ownTime = (lane) =>
  lane.total_ns?.map((total, bin) =>
    total === null
      ? null
      : total + (lane.idle_before_ns?.[bin] ?? 0) - (lane.exposed_communication_ns?.[bin] ?? 0),
  );

/** @type {Metric[]} */
const heatMetrics = [
  { key: "own", name: "Own time", grid: page.divisions, read: ownTime },
  { key: "compute", name: "Compute", grid: page.divisions, read: (lane) => lane.compute_ns },
  {
    key: "communication",
    name: "Exposed comm.",
    grid: page.divisions,
    read: (lane) => lane.exposed_communication_ns,
  },
  { key: "step", name: "Step", grid: page.steps, read: (lane) => lane.total_ns },
  { key: "interval", name: "Interval", grid: page.steps, read: (lane) => lane.interval_ns },
];

/** @param {Metric} metric */
const placesWith = ({ grid, read }) =>
  places.filter((place) => known(read(grid.lanes[place])).length > 0);

/** @param {Maybe} picked */
function heatPanel(picked) {
  const offered = heatMetrics.filter((metric) => placesWith(metric).length > 1);
  if (offered.length === 0) return null;
  const [metric, buttons] = choice("heat", offered);
  const { bins, binWidth } = metric.grid;
  const values = places.map((place) => metric.read(metric.grid.lanes[place]) ?? []);
  const medians = bins.map((_, bin) => medianOf(values.map((lane) => lane[bin] ?? null)));
  const lanes = layLanes(placesWith(metric), picked);
  // A shared row shows its most unusual rank.
  const excesses = lanes.rows.map(({ members }) =>
    medians.map((median, bin) => {
      const found = known(members.map((place) => values[place][bin] ?? null));
      const gaps = found.map((value) => value - median).sort((a, b) => Math.abs(b) - Math.abs(a));
      return gaps.length > 0 ? gaps[0] : null;
    }),
  );
  // A healthy job stays pale, and one wild step does not bleach the rest.
  const typicalStep = medianOf(metric.grid.lanes[places.length].total_ns ?? []);
  const worst = bins.map((_, bin) => maxOf(excesses.map((row) => Math.abs(row[bin] ?? 0))));
  const reach = Math.max(1, 0.1 * typicalStep, Math.min(maxOf(worst), 2 * medianOf(worst)));

  const { figure } = plotFigure({
    id: "heat-map",
    label: `${metric.name} by rank and step, against each step's median rank`,
    height: lanes.bottom + axisHeight,
    draw(pen, width) {
      const [calm, more, less] = ["calm", "more", "less"].map(themeRgb);
      const cell = (width - lanes.margin) / bins.length;
      const edge = (/** @type {number} */ bin) => Math.round(lanes.margin + bin * cell);
      lanes.rows.forEach(({ y, height }, row) =>
        excesses[row].forEach((excess, bin) => {
          if (excess === null) return;
          pen.fillStyle = blend(calm, excess > 0 ? more : less, Math.abs(excess) / reach);
          pen.fillRect(edge(bin), y, edge(bin + 1) - edge(bin) - (cell > 9 ? 2 : 0), height);
          if (cell < 100 || height < 13) return;
          const color = Math.abs(excess) / reach > 0.7 ? "surface" : "text";
          const text = formatDuration(medians[bin] + excess);
          drawLabel(pen, text, edge(bin + 0.5), y + height / 2, "center", color);
        }),
      );
      lanes.drawNames(pen);
      drawLabel(pen, "step", lanes.margin - 15, lanes.bottom + 13, "right");
      const firsts = bins.map(([first]) => first);
      drawTicks(pen, cellTicks(firsts, lanes.margin, width), lanes.bottom, width);
    },
    describe(x, y, width) {
      const bin = Math.floor(((x - lanes.margin) / (width - lanes.margin)) * bins.length);
      const row = lanes.at(y);
      const excess = row && excesses[lanes.rows.indexOf(row)][bin];
      if (!row || typeof excess !== "number") return null;
      return [
        `${laneName(row)}, ${rangeName("step", bins[bin])}`,
        `${metric.name}: ${formatDuration(medians[bin] + excess)}`,
        `${signed(formatDuration)(excess)} against the median rank`,
      ];
    },
    stops: (width) => ({ xs: cellCenters(lanes.margin, width, bins.length), ys: lanes.centers }),
    pick: (_, y) => lanes.pick(y),
  });
  const end = formatTick(formatDuration, reach);
  return panel(
    "Rank by step",
    [buttons],
    figure,
    element(
      "div",
      "legend",
      element("span", "", `−${end}`, element("i", "scale diverging"), `+${end}`),
      element("span", "", "against the step’s median rank"),
      stragglerPlaces.length > 0 && element("span", "alert", "▶ straggler"),
    ),
    note(
      metric.key === "own" && "Own time is a step less its exposed communication. ",
      binWidth > 1 && `A column is the mean of ${binWidth} steps. `,
      lanes.rows.some((row) => row.members.length > 1) &&
        "A thin row shows the most unusual of its ranks.",
    ),
  );
}

/** @param {Maybe} picked */
function rankDivisionPanel(picked) {
  const hasSteps = page.all.step.length > 0;
  const divisions = page.captures.map(({ step, window }) => (hasSteps ? step : window));
  const shown = places.filter((place) => sumOf(divisions[place]) > 0);
  if (shown.length < 2) return null;
  const lanes = layLanes(shown, picked);
  const means = lanes.rows.map(({ members }) =>
    parts.map((_, part) => sumOf(members.map((place) => divisions[place][part])) / members.length),
  );
  const longest = maxOf(means.map(sumOf));
  const title = hasSteps ? "Mean step by rank" : "Recording by rank";
  const { figure } = plotFigure({
    id: "rank-division",
    label: title,
    height: lanes.bottom + axisHeight,
    draw(pen, width) {
      const colors = parts.map(({ color }) => themeColor(color));
      const pixel = longest / (width - lanes.margin);
      lanes.rows.forEach(({ y, height }, row) => {
        let x = lanes.margin;
        means[row].forEach((time, part) => {
          pen.fillStyle = colors[part];
          pen.fillRect(x, y, time / pixel, height);
          x += time / pixel;
        });
      });
      lanes.drawNames(pen);
      drawTicks(pen, timeTicks(0, longest, lanes.margin, width), lanes.bottom, width);
    },
    describe(_, y) {
      const row = lanes.at(y);
      if (!row) return null;
      const times = means[lanes.rows.indexOf(row)];
      const lines = times.map(
        (time, at) =>
          `${parts[at].name}: ${formatDuration(time)} (${formatShare(time / sumOf(times))})`,
      );
      return [laneName(row), ...lines];
    },
    stops: () => ({ xs: [lanes.margin + 10], ys: lanes.centers }),
    pick: (_, y) => lanes.pick(y),
  });
  return panel(title, [tableLink("breakdown")], figure, legend(parts));
}

/** @param {Maybe} place */
export const ranksSection = (place) => [
  panelRow("wide-first", heatPanel(place), rankDivisionPanel(place)),
];
