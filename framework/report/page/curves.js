// Lines, areas and stacked columns over equal bins.
import { known, maxOf, medianOf, sumOf } from "./data.js";
import { legend } from "./dom.js";
import { formatBytes, formatDuration, formatTick } from "./format.js";
import {
  axisHeight,
  cellCenters,
  cellTicks,
  drawLabel,
  drawTicks,
  multiplesOf,
  plotFigure,
  roundStep,
  themeColor,
  timeTicks,
} from "./plot.js";

/** @import {Maybe, Series} from "./data.js" */
/** @import {Format} from "./format.js" */
/** @import {Pen} from "./plot.js" */
/**
 * @typedef {object} Curve
 * @property {string} name
 * @property {string} color
 * @property {"line" | "area" | "stack" | "range"} shape
 * @property {Maybe[] | undefined} values A curve without any is left out.
 * @property {Maybe[]} [floor] where a range begins
 *
 * @typedef {object} Axis
 * @property {number} count of bins
 * @property {(bin: number) => string} name
 * @property {(from: number, to: number) => [number, string][]} ticks
 *
 * @typedef {{x: (bin: number) => number, y: (value: number) => number}} Scale
 */

const curveMargin = 58;
const curveTop = 16;

/** @type {(series: Series, noun?: string) => Axis} Of time, or else of numbered `noun`s. */
export function seriesAxis({ start, width, curves }, noun) {
  const count = Object.values(curves)[0]?.length ?? 0;
  const format = noun ? String : formatDuration;
  return {
    count,
    name: (bin) =>
      `${noun ?? "At"} ${format(start + bin * width)}` +
      (noun && width > 1 ? `–${start + (bin + 1) * width - 1}` : ""),
    ticks: (from, to) =>
      noun
        ? cellTicks(
            Array.from({ length: count }, (_, bin) => bin * width),
            from,
            to,
          )
        : timeTicks(start, start + count * width, from, to),
  };
}

/** @type {(pen: Pen, values: Maybe[], scale: Scale) => void} */
function drawLine(pen, values, { x, y }) {
  pen.beginPath();
  values.forEach((value, bin) => {
    if (value === null) return;
    if ((values[bin - 1] ?? null) === null) pen.moveTo(x(bin + 0.5), y(value));
    pen.lineTo(x(bin + 0.5), y(value));
    if (x(1) - x(0) > 8) pen.fillRect(x(bin + 0.5) - 2, y(value) - 2, 4, 4);
  });
  pen.lineWidth = 1.5;
  pen.lineJoin = pen.lineCap = "round";
  pen.stroke();
}

/** @type {(pen: Pen, curves: Curve[], scale: Scale) => void} */
function drawCurves(pen, curves, scale) {
  const { x, y } = scale;
  const width = x(1) - x(0);
  /** @type {number[]} */
  const stacked = [];
  for (const { color, shape, values = [], floor } of curves) {
    pen.fillStyle = pen.strokeStyle = themeColor(color);
    if (shape === "line") {
      drawLine(pen, values, scale);
      continue;
    }
    const gap = shape === "area" || width < 5 ? 0 : Math.max(width * 0.1, width / 2 - 24);
    values.forEach((value, bin) => {
      if (value === null) return;
      const from = shape === "stack" ? (stacked[bin] ?? 0) : (floor?.[bin] ?? 0);
      const to = shape === "stack" ? (stacked[bin] = from + value) : value;
      const left = Math.round(x(bin) + gap);
      pen.fillRect(left, y(to), Math.max(1, Math.round(x(bin + 1) - gap) - left), y(from) - y(to));
    });
  }
}

/**
 * @param {object} chart
 * @param {string} chart.id
 * @param {string} chart.label
 * @param {Axis} chart.axis
 * @param {Format} chart.format
 * @param {Curve[]} chart.curves
 * @param {boolean} [chart.cutsOutliers] lest one warm-up step flatten all the others
 */
export function curveChart({ id, label, axis, format, curves: offered, cutsOutliers }) {
  const height = 190;
  const bottom = height - axisHeight;
  const curves = offered.filter((curve) => known(curve.values).length > 0);
  const tops = Array.from({ length: axis.count }, (_, bin) => {
    const at = (/** @type {Curve} */ curve) => curve.values?.[bin] ?? null;
    return maxOf([...curves.map(at), sumOf(curves.filter((c) => c.shape === "stack").map(at))]);
  });
  const usual = 4 * medianOf(tops.filter(Boolean));
  const ordinary = tops.filter((top) => top <= usual);
  const isCut =
    cutsOutliers && ordinary.length < tops.length && ordinary.length >= 0.75 * axis.count;
  const highest = Math.max(1, isCut ? 1.3 * maxOf(ordinary) : maxOf(tops));
  const levelStep =
    format === formatBytes
      ? 2 ** Math.max(0, Math.ceil(Math.log2(highest / 5)))
      : roundStep(highest / 5);
  const top = highest * 1.02;

  const { figure } = plotFigure({
    id,
    label,
    height,
    draw(pen, width) {
      /** @type {Scale} */
      const scale = {
        x: (bin) => curveMargin + (bin * (width - curveMargin)) / axis.count,
        y: (value) => bottom - Math.min(1, value / top) * (bottom - curveTop),
      };
      for (const level of multiplesOf(0, top, levelStep)) {
        pen.fillStyle = themeColor("rule");
        pen.fillRect(curveMargin, Math.round(scale.y(level)), width, 1);
        drawLabel(pen, formatTick(format, level), curveMargin - 8, scale.y(level), "right");
      }
      drawCurves(pen, curves, scale);
      drawTicks(pen, axis.ticks(curveMargin, width), bottom, width);
      let free = 0;
      tops.forEach((value, bin) => {
        const x = Math.min(scale.x(bin + 0.5) - 5, width - 70);
        if (value <= top || x < free) return;
        drawLabel(pen, `↑ ${format(value)}`, x, 7, "left", "text");
        free = x + 76;
      });
    },
    describe(x, _, width) {
      const bin = Math.floor(((x - curveMargin) / (width - curveMargin)) * axis.count);
      if (bin < 0 || bin >= axis.count) return null;
      const lines = curves.map(({ name, values, floor }) => {
        const from = floor ? `${format(floor[bin])} to ` : "";
        return `${name}: ${from}${format(values?.[bin] ?? null)}`;
      });
      return [axis.name(bin), ...lines];
    },
    stops: (width) => ({ xs: cellCenters(curveMargin, width, axis.count), ys: [height / 3] }),
  });
  return [figure, legend(curves)];
}
