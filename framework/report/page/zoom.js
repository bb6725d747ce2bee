// Zooming and panning along a time axis.
import { clamp } from "./data.js";
import { button, element } from "./dom.js";
import { numberSetting, remember } from "./state.js";

/** @import {Maybe} from "./data.js" */
/** @import {plotFigure} from "./plot.js" */

/** The stretch of time on the screen. */
export class TimeWindow {
  /** @param {number} length @param {number} shortest */
  constructor(length, shortest) {
    this.length = length;
    this.shortest = Math.min(length, shortest);
    this.from = 0;
    this.to = length;
    this.show(numberSetting("from", 0), numberSetting("to", length));
  }

  /** @param {number} from @param {number} to */
  show(from, to) {
    const span = clamp(to - from, this.shortest, this.length);
    this.from = clamp((from + to - span) / 2, 0, this.length - span);
    this.to = this.from + span;
  }

  /** @param {number} share of the window's width */
  at(share) {
    return this.from + share * (this.to - this.from);
  }

  /** @param {number} factor @param {number} fixed the share of the width that stays put */
  zoom(factor, fixed = 0.5) {
    const span = clamp((this.to - this.from) / factor, this.shortest, this.length);
    this.show(this.at(fixed) - fixed * span, this.at(fixed) + (1 - fixed) * span);
  }

  /** @param {number} share */
  pan(share) {
    this.show(this.at(share), this.at(1 + share));
  }

  save() {
    const isWhole = this.to - this.from >= this.length;
    remember({
      from: isWhole ? null : Math.round(this.from),
      to: isWhole ? null : Math.round(this.to),
    });
  }
}

/**
 * Connects buttons, keys, the wheel and dragging to the window, and returns the buttons.
 * @type {(window: TimeWindow, plot: ReturnType<typeof plotFigure>, margin: number) => HTMLElement}
 */
export function zoomControls(window, { figure, canvas, redraw }, margin) {
  const shareAt = (/** @type {MouseEvent} */ event) =>
    clamp((event.offsetX - margin) / (canvas.clientWidth - margin), 0, 1);
  const actions = [
    { label: "←", spoken: "Earlier", keys: "a", act: () => window.pan(-0.3) },
    { label: "→", spoken: "Later", keys: "d", act: () => window.pan(0.3) },
    { label: "−", spoken: "Zoom out", keys: "s-", act: () => window.zoom(0.5) },
    { label: "+", spoken: "Zoom in", keys: "w+=", act: () => window.zoom(2) },
    { label: "All", spoken: "Show all", keys: "0", act: () => window.zoom(0) },
  ];
  let saving = 0;
  /** Browsers limit how often the address may change. @param {() => void} act */
  function change(act) {
    act();
    redraw();
    clearTimeout(saving);
    saving = setTimeout(() => window.save(), 100);
  }
  canvas.addEventListener("keydown", (event) => {
    const action = actions.find(({ keys }) => [...keys].includes(event.key));
    if (action && !event.ctrlKey && !event.metaKey) change(action.act);
  });
  canvas.addEventListener("wheel", (event) => {
    const isZoom = event.ctrlKey || event.metaKey;
    if (!isZoom && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    const factor = Math.exp(-clamp(event.deltaY, -40, 40) / 100);
    change(() => (isZoom ? window.zoom(factor, shareAt(event)) : window.pan(event.deltaX / 800)));
  });

  const brush = element("div", "brush");
  figure.append(brush);
  /** @type {Maybe} */
  let anchor = null;
  /** @type {(from: number, to: number) => void} */
  function mark(from, to) {
    brush.style.left = `${margin + from * (canvas.clientWidth - margin)}px`;
    brush.style.width = `${(to - from) * (canvas.clientWidth - margin)}px`;
  }
  /** @type {(from: number, event: MouseEvent) => [number, number]} */
  const stretch = (from, event) => [Math.min(from, shareAt(event)), Math.max(from, shareAt(event))];
  canvas.addEventListener("pointerdown", (event) => {
    anchor = shareAt(event);
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (e) => anchor !== null && mark(...stretch(anchor, e)));
  canvas.addEventListener("pointerup", (event) => {
    const [from, to] = stretch(anchor ?? shareAt(event), event);
    if (to - from > 0.005) change(() => window.show(window.at(from), window.at(to)));
  });
  canvas.addEventListener("lostpointercapture", () => {
    anchor = null;
    mark(0, 0);
  });
  canvas.addEventListener("dblclick", () => change(() => window.zoom(0)));
  const buttons = actions.map(({ label, spoken, act }) =>
    button(spoken.toLowerCase().replace(" ", "-"), label, () => change(act), spoken),
  );
  return element("div", "choice", ...buttons);
}
