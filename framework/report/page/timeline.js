// The overview timeline: what each device did, on one clock.
import { maxOf, page, parts, places } from "./data.js";
import { element, legend, note, panel } from "./dom.js";
import { formatDuration } from "./format.js";
import { laneName, layLanes } from "./lanes.js";
import {
  axisHeight,
  cellCenters,
  drawLabel,
  drawTicks,
  plotFigure,
  themeRgb,
  timeTicks,
} from "./plot.js";
import { TimeWindow, zoomControls } from "./zoom.js";

/** @import {Maybe, TimelineLane} from "./data.js" */
/** @import {LaneRow} from "./lanes.js" */
/** @import {Pen} from "./plot.js" */

const fullLevel = 50;
const stepLabelHeight = 16;

/** Letters count from A, then from a. @param {number} code */
const levelOf = (code) => (code >= 97 ? code - 71 : code - 65) / fullLevel;

/**
 * Adds to `sums` the time between two moments in which a lane computes, also communicates, also
 * copies, and is recorded at all.
 * @type {(lane: TimelineLane, from: number, to: number, sums: number[]) => void}
 */
function addActivity({ start, end, width, slices }, from, to, sums) {
  const first = Math.max(0, Math.floor((from - start) / width));
  const last = Math.min(slices.length / 3, Math.ceil((to - start) / width));
  for (let slice = first; slice < last; ++slice) {
    const opens = start + slice * width;
    const time = Math.max(0, Math.min(to, end, opens + width) - Math.max(from, opens));
    for (let part = 0; part < 3; ++part) {
      sums[part] += time * levelOf(slices.charCodeAt(3 * slice + part));
    }
    sums[3] += time;
  }
}

/** Each part's share of the recorded time, if any.
 * @type {(row: LaneRow, from: number, to: number) => number[] | null} */
function sharesBetween({ members }, from, to) {
  const sums = [0, 0, 0, 0];
  for (const place of members) {
    const lane = page.timeline.lanes[place];
    if (lane) addActivity(lane, from, to, sums);
  }
  return sums[3] > 0 ? sums.map((sum, part) => (sum - (sums[part - 1] ?? 0)) / sums[3]) : null;
}

/** Full rows stack the parts from the bottom; thin rows mix their colours.
 * @type {(pen: Pen, row: LaneRow, left: number, from: number, to: number, colors: number[][]) => void} */
function paintLane(pen, row, left, from, to, colors) {
  const [x, y, height] = [left, row.y, row.height].map((n) => Math.ceil(n * devicePixelRatio));
  const width = pen.canvas.width - x;
  if (width < 1) return;
  const image = pen.createImageData(width, height);
  const layers = row.height < 13 ? 1 : height;
  const pixel = (to - from) / width;
  for (let column = 0; column < width; ++column) {
    const shares = sharesBetween(row, from + column * pixel, from + (column + 1) * pixel);
    for (let layer = 0; shares && layer < layers; ++layer) {
      const at = 4 * ((layers - 1 - layer) * width + column);
      for (let channel = 0; channel < 3; ++channel) {
        let mixed = 0;
        for (let part = 0, below = 0; part < 4; ++part) {
          const above = below + shares[part] * layers;
          const cover = Math.min(above, layer + 1) - Math.max(below, layer);
          if (cover > 0) mixed += cover * colors[part][channel];
          below = above;
        }
        image.data[at + channel] = mixed;
      }
      image.data[at + 3] = 255;
    }
  }
  for (let line = layers; line < height; ++line)
    image.data.copyWithin(4 * line * width, 0, 4 * width);
  pen.putImageData(image, x, y);
}

/** @param {TimelineLane[]} recorded */
function clockNote(recorded) {
  if (recorded.length < 2) return "";
  if (page.timeline.runs > 1) {
    return `The captures fall into ${page.timeline.runs} stretches of time, each drawn from 0. `;
  }
  return recorded.every((lane) => lane.corrected)
    ? "Clocks are aligned by matching collectives. "
    : "Not all clocks could be aligned by collectives; those are taken as recorded. ";
}

/** @param {Maybe} picked */
export function timelineSection(picked) {
  const recorded = page.timeline.lanes.filter((lane) => lane !== null);
  if (recorded.length === 0) return [];
  const shown = places.filter((place) => page.timeline.lanes[place]);
  const guide = picked !== null && shown.includes(picked) ? picked : shown[0];
  const { shift = 0, steps = [] } = page.timeline.lanes[guide] ?? {};
  const lanes = layLanes(shown, picked, steps.length > 0 ? stepLabelHeight : 0);
  const slice = maxOf(recorded.map((lane) => lane.width));
  const window = new TimeWindow(maxOf(recorded.map((lane) => lane.end)), 20 * slice);

  const plot = plotFigure({
    id: "timeline-chart",
    label: "What each device did over time. W and S zoom; A and D pan.",
    height: lanes.bottom + axisHeight,
    draw(pen, width) {
      const { from, to } = window;
      const colors = parts.map(({ color }) => themeRgb(color));
      for (const row of lanes.rows) paintLane(pen, row, lanes.margin, from, to, colors);
      lanes.drawNames(pen);
      drawTicks(pen, timeTicks(from, to, lanes.margin, width), lanes.bottom, width);
      let free = lanes.margin - 1;
      for (const [step, start] of steps) {
        const x = lanes.margin + ((start + shift - from) / (to - from)) * (width - lanes.margin);
        const end = x + 4 + pen.measureText(`step ${step}`).width;
        if (x < free || end > width) continue;
        drawLabel(pen, `step ${step}`, x + 4, 7, "left");
        pen.fillRect(Math.round(x), 2, 1, stepLabelHeight - 3);
        free = end + 8;
      }
    },
    describe(x, y, width) {
      const row = lanes.at(y);
      const [from, to] = [x, x + 1].map((at) =>
        window.at((at - lanes.margin) / (width - lanes.margin)),
      );
      const shares = row && x >= lanes.margin && sharesBetween(row, from, to);
      if (!shares) return null;
      const lines = shares.flatMap((share, part) =>
        share >= 0.005 ? [`${parts[part].name}: about ${Math.round(100 * share)}%`] : [],
      );
      return [`${laneName(row)} at ${formatDuration(from)}`, ...lines];
    },
    stops: (width) => ({ xs: cellCenters(lanes.margin, width, 100), ys: lanes.centers }),
  });
  return [
    panel(
      "Device activity",
      [zoomControls(window, plot, lanes.margin)],
      plot.figure,
      legend(parts),
      note(
        "Drag across to zoom, or use W, A, S and D. ",
        clockNote(recorded),
        `Slices are ${formatDuration(slice)} wide; for single kernels, run again with `,
        element("code", "", "--export trace"),
        " and open the result in Perfetto.",
      ),
    ),
  ];
}
