// The link matrix: traffic and bandwidth from rank to rank.
import { maxOf, page, sumOf } from "./data.js";
import { choice, element, note, panel, panelRow, tableLink } from "./dom.js";
import { counted, formatBytes, formatRate, rangeName } from "./format.js";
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
} from "./plot.js";

/** @import {Transport} from "./data.js" */
/** @import {Format} from "./format.js" */

const matrixMargin = 44;
const linkEnd = page.links.byPosition ? "position" : "rank";

/** @type {(title: string, transport: Transport, figure: 2 | 3, format: Format) => HTMLElement} */
function matrixPanel(title, { cells }, figure, format) {
  const { bins } = page.links;
  const sources = [...new Set(cells.map(([source]) => source))];
  const rowHeight = Math.min(32, Math.floor(340 / sources.length));
  const bottom = rowHeight * sources.length;
  const highest = maxOf(cells.map((cell) => cell[figure]));
  const cellWidth = (/** @type {number} */ width) =>
    Math.min(120, Math.floor((width - matrixMargin) / bins.length));
  const firsts = bins.map(([first]) => first);
  const plot = plotFigure({
    id: `links-${title.toLowerCase()}`,
    label: `${title} from each rank to each other`,
    height: bottom + axisHeight,
    draw(pen, width) {
      const each = cellWidth(width);
      const gap = Math.min(each, rowHeight) > 12 ? 2 : 1;
      /** @type {(source: number, target: number) => void} */
      const fill = (source, target) =>
        pen.fillRect(matrixMargin + target * each, source * rowHeight, each - gap, rowHeight - gap);
      pen.fillStyle = themeColor("ground");
      sources.forEach((_, source) => bins.forEach((_, target) => fill(source, target)));
      const [pale, deep] = ["range", "less"].map(themeRgb);
      for (const cell of cells) {
        const [source, target] = [sources.indexOf(cell[0]), cell[1]];
        const share = (cell[figure] ?? 0) / (highest || 1);
        pen.fillStyle = blend(pale, deep, share);
        fill(source, target);
        if (each < 60 || rowHeight < 16) continue;
        const [x, y] = [matrixMargin + (target + 0.5) * each, (source + 0.5) * rowHeight];
        drawLabel(pen, format(cell[figure]), x, y, "center", share > 0.7 ? "surface" : "text");
      }
      const every = Math.ceil(16 / rowHeight);
      sources.forEach((source, row) => {
        const y = Math.max(6, (row + 0.5) * rowHeight);
        if (row % every === 0) drawLabel(pen, String(firsts[source]), matrixMargin - 8, y, "right");
      });
      const right = matrixMargin + each * bins.length;
      drawTicks(pen, cellTicks(firsts, matrixMargin, right), bottom, width);
    },
    describe(x, y, width) {
      const source = sources[Math.floor(y / rowHeight)];
      const target = Math.floor((x - matrixMargin) / cellWidth(width));
      if (!bins[source] || !bins[target]) return null;
      const cell = cells.find((one) => one[0] === source && one[1] === target);
      return [
        `From ${rangeName(linkEnd, bins[source])} to ${rangeName(linkEnd, bins[target])}`,
        cell ? `${formatBytes(cell[2])} at ${formatRate(cell[3])}` : "No traffic recorded",
      ];
    },
    stops: (width) => ({
      xs: cellCenters(matrixMargin, matrixMargin + cellWidth(width) * bins.length, bins.length),
      ys: cellCenters(0, bottom, sources.length),
    }),
  });
  return panel(
    title,
    [tableLink("links")],
    plot.figure,
    element(
      "div",
      "legend",
      element("span", "", "0", element("i", "scale rising"), format(highest)),
      element("span", "", `from the row’s ${linkEnd} to the column’s`),
    ),
  );
}

export function linksSection() {
  const { transports, binWidth, leftOut } = page.links;
  if (transports.length === 0) return [];
  const crossing = (/** @type {Transport} */ { cells }) =>
    sumOf(cells.map(([source, target, bytes]) => (source === target ? 0 : bytes)));
  const options = [...transports]
    .sort((a, b) => crossing(b) - crossing(a))
    .map(({ name, group, cells }) => {
      const key = (name || "an unnamed transport") + (group && `, group ${group}`);
      return { key, name: key, group, cells };
    });
  const [transport, buttons] = choice("transport", options);
  return [
    buttons && element("div", "tools", buttons),
    panelRow(
      "",
      matrixPanel("Bandwidth", transport, 3, formatRate),
      matrixPanel("Traffic", transport, 2, formatBytes),
    ),
    note(
      `Over ${transport.name}. `,
      page.links.byPosition && "The captures give positions in the group, not global ranks. ",
      binWidth > 1 && `A row or column joins ${binWidth} ${linkEnd}s. `,
      leftOut > 0 && `The table has ${counted(leftOut, "more link")}, which could not be placed.`,
    ),
  ];
}
