// A canvas that follows its size and the theme, and can be read by pointer or by arrow keys.
import { clamp } from "./data.js";
import { element } from "./dom.js";
import { timeUnits } from "./format.js";

/** @typedef {CanvasRenderingContext2D} Pen */
/**
 * @typedef {object} Plot
 * @property {string} id
 * @property {string} label for screen readers
 * @property {number} height
 * @property {(pen: Pen, width: number) => void} draw
 * @property {(x: number, y: number, width: number) => string[] | null} describe
 * @property {(width: number) => {xs: number[], ys: number[]}} stops where the arrow keys go
 * @property {(x: number, y: number, width: number) => void} [pick]
 */

export const axisHeight = 22;

/** @param {string} name */
export const themeColor = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** @param {string} name */
export const themeRgb = (name) =>
  [1, 3, 5].map((at) => Number.parseInt(themeColor(name).slice(at, at + 2), 16));

/** @type {(from: number[], to: number[], share: number) => string} */
export const blend = (from, to, share) =>
  `rgb(${from.map((part, at) => Math.round(part + (to[at] - part) * clamp(share, 0, 1)))})`;

/** @type {(pen: Pen, text: string, x: number, y: number, align: CanvasTextAlign, color?: string) => void} */
export function drawLabel(pen, text, x, y, align, color = "muted") {
  pen.fillStyle = themeColor(color);
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

/** Labels under a plot, without those that would collide or leave it.
 * @type {(pen: Pen, ticks: [number, string][], y: number, width: number) => void} */
export function drawTicks(pen, ticks, y, width) {
  let free = 0;
  for (const [x, text] of ticks) {
    const half = pen.measureText(text).width / 2;
    if (x - half < free || x + half > width) continue;
    drawLabel(pen, text, x, y + 13, "center");
    pen.fillRect(Math.round(x), y, 1, 4);
    free = x + half + 10;
  }
}

/** 1, 2 or 5 times a power of ten, and at least 1. @param {number} least */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** @type {(from: number, to: number, step: number) => number[]} */
export function multiplesOf(from, to, step) {
  const first = Math.ceil(from / step);
  const length = Math.max(0, Math.floor(to / step) - first + 1);
  return Array.from({ length }, (_, at) => (first + at) * step);
}

/** Ticks for a stretch of time, with as many digits as tell them apart.
 * @type {(start: number, end: number, from: number, to: number) => [number, string][]} */
export function timeTicks(start, end, from, to) {
  const pixel = (end - start) / (to - from);
  const step = roundStep(64 * pixel);
  const unit = clamp(Math.floor(Math.log10(Math.max(1, end)) / 3), 0, timeUnits.length - 1);
  const decimals = Math.max(0, 3 * unit - Math.floor(Math.log10(step)));
  return multiplesOf(start, end, step).map((time) => [
    from + (time - start) / pixel,
    time === 0 ? "0" : `${(time / 1000 ** unit).toFixed(decimals)} ${timeUnits[unit]}`,
  ]);
}

/** The middles of equal cells. @type {(from: number, to: number, count: number) => number[]} */
export const cellCenters = (from, to, count) =>
  Array.from({ length: count }, (_, at) => from + ((at + 0.5) * (to - from)) / count);

/** Ticks for cells named by whole numbers, at round ones where there are any.
 * @type {(names: number[], from: number, to: number) => [number, string][]} */
export function cellTicks(names, from, to) {
  const step = roundStep(((names[names.length - 1] - names[0]) * 44) / (to - from));
  const areNarrow = (to - from) / names.length < 6;
  return cellCenters(from, to, names.length).flatMap((x, at) => {
    const round = step * Math.floor(names[at] / step);
    return round > (names[at - 1] ?? names[0] - 1)
      ? [[x, String(areNarrow ? round : names[at])]]
      : [];
  });
}

/** @type {Record<string, [number, number] | undefined>} */
const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {Plot} plot */
export function plotFigure({ id, label, height, draw, describe, stops, pick }) {
  const canvas = element("canvas", { id, role: "img", "aria-label": label, tabindex: "0" });
  const tip = element("div", { class: "tip", role: "status" });
  const cursor = element("i", "cursor");
  const figure = element("figure", pick ? "pickable" : "", canvas, cursor, tip);
  canvas.style.height = `${height}px`;

  function redraw() {
    const pen = canvas.getContext("2d");
    if (!pen || canvas.clientWidth === 0) return;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    pen.textBaseline = "middle";
    draw(pen, canvas.clientWidth);
  }
  new ResizeObserver(redraw).observe(canvas);

  /** @type {(x: number, y: number) => void} */
  function point(x, y) {
    const lines = describe(x, y, canvas.clientWidth) ?? [];
    tip.replaceChildren(...lines.map((line) => element("div", "", line)));
    const left = x + 14 + tip.offsetWidth < canvas.clientWidth ? x + 14 : x - 14 - tip.offsetWidth;
    tip.style.translate = `${Math.max(0, left)}px ${y + 12}px`;
    cursor.style.translate = `${x}px ${y}px`;
  }
  function hide() {
    tip.replaceChildren();
    cursor.classList.remove("shown");
  }
  canvas.addEventListener("pointermove", (event) => point(event.offsetX, event.offsetY));
  canvas.addEventListener("pointerdown", (event) => point(event.offsetX, event.offsetY));
  canvas.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && hide());
  canvas.addEventListener("blur", hide);
  canvas.addEventListener("click", (e) => pick?.(e.offsetX, e.offsetY, canvas.clientWidth));

  let [column, row] = [-1, -1];
  canvas.addEventListener("keydown", (event) => {
    const move = arrows[event.key];
    if (event.key === "Escape") hide();
    if ((!move && event.key !== "Enter") || event.shiftKey || event.altKey) return;
    event.preventDefault();
    const { xs, ys } = stops(canvas.clientWidth);
    column = clamp(column + (move?.[0] ?? 0), 0, xs.length - 1);
    row = clamp(row + (move?.[1] ?? 0), 0, ys.length - 1);
    point(xs[column], ys[row]);
    cursor.classList.add("shown");
    if (!move) pick?.(xs[column], ys[row], canvas.clientWidth);
  });
  return { figure, canvas, redraw };
}
