// The page's building blocks. Text only ever becomes text nodes and attribute values.
import { page, tableNamed } from "./data.js";
import { visible } from "./format.js";
import { fragmentWith, navigate, opening, setting } from "./state.js";

/** @import {Changes} from "./state.js" */
/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {{name: string, color: string}} Colored */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes or only the class
 * @param {Child[]} children
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  const all = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(all)) {
    if (value !== "") made.setAttribute(name, value);
  }
  for (const child of children) {
    if (child) made.append(typeof child === "string" ? visible(child) : child);
  }
  return made;
}

/** @type {(changes: Changes, ...children: Child[]) => HTMLAnchorElement} */
export function link(changes, ...children) {
  const made = element("a", { href: fragmentWith(changes) }, ...children);
  made.addEventListener("click", (event) => {
    made.href = fragmentWith(changes);
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigate(changes);
  });
  return made;
}

/** @param {string} table */
export const tableLink = (table) => tableNamed(table) && link(opening(table), "Table");

/** @type {(id: string, label: string, act: () => void, spoken?: string) => HTMLButtonElement} */
export function button(id, label, act, spoken = "") {
  const made = element("button", { id, type: "button", "aria-label": spoken }, label);
  made.addEventListener("click", act);
  return made;
}

/**
 * The option that the setting names, else the first, and buttons for the others.
 * @template {{key: string, name: string}} Option
 * @param {string} name of the setting
 * @param {Option[]} options
 * @returns {[Option, Child]}
 */
export function choice(name, options) {
  const chosen = options.find((option) => option.key === setting(name)) ?? options[0];
  const buttons = options.map((option, at) => {
    const made = button(`${name}-${at}`, option.name, () => navigate({ [name]: option.key }));
    made.setAttribute("aria-pressed", String(option === chosen));
    return made;
  });
  const group = { class: "choice", role: "group", "aria-label": name };
  return [chosen, options.length > 1 && element("div", group, ...buttons)];
}

/** @type {(title: string, tools: Child[], ...content: Child[]) => HTMLElement} */
export const panel = (title, tools, ...content) =>
  element("div", "panel", element("header", "", element("h3", "", title), ...tools), ...content);

/** Side by side where there is room. @type {(style: string, ...panels: Child[]) => Child} */
export const panelRow = (style, ...panels) =>
  panels.some(Boolean) && element("div", `row ${style}`, ...panels);

/** @type {(...children: Child[]) => HTMLElement} */
export const note = (...children) => element("p", "note", ...children);

/** Says so if any of the tables is not whole on this page. @param {string[]} tables */
export function cutNote(...tables) {
  const cut = page.tables.find(
    ({ name, rows, total }) => tables.includes(name) && rows.length < total,
  );
  return (
    cut && note("This page holds only the leading rows of ", link(opening(cut.name), cut.name), ".")
  );
}

/** @type {(text: string, tone?: string) => HTMLElement} */
export const badge = (text, tone = text) =>
  element("span", { class: "badge", "data-tone": tone }, text);

/** @param {string} color */
export function swatch(color) {
  const made = element("i", "swatch");
  made.style.background = `var(--${color})`;
  return made;
}

/** @param {Colored[]} items */
export const legend = (items) =>
  element("div", "legend", ...items.map((one) => element("span", "", swatch(one.color), one.name)));

/** @param {{share: number, color: string}[]} segments */
export function bar(...segments) {
  const pieces = segments.map(({ share, color }) => {
    const piece = swatch(color);
    piece.style.width = `${Math.max(0, 100 * share)}%`;
    return piece;
  });
  return element("div", { class: "bar", "aria-hidden": "true" }, ...pieces);
}

/**
 * A name on one line. Paths differ at the end, so their middle gives way.
 * @type {(name: string, whole?: string) => HTMLElement}
 */
export function clippedName(name, whole = name) {
  const cut = /^[^<( ]*\/[^<( ]{1,40}$/.test(name) ? name.lastIndexOf("/") : name.length;
  return element(
    "span",
    { class: "name", title: visible(whole) },
    element("span", "", name.slice(0, cut)),
    element("span", "", name.slice(cut)),
  );
}

/** A C++ signature loses its namespaces, which all kernels of a library share. @param {string} name */
export const briefName = (name) =>
  clippedName(
    name.startsWith("void ")
      ? name.slice(5).replace(/(\b\w+|\(anonymous namespace\))::/g, "")
      : name,
    name,
  );

/**
 * A small table, led by a wide column. A heading is [text, class].
 * @type {(headings: [string, string?][], rows: Child[][]) => HTMLElement}
 */
export function listing(headings, rows) {
  /** @type {(tag: "th" | "td", cells: Child[]) => HTMLElement} */
  const line = (tag, cells) =>
    element("tr", "", ...cells.map((cell, at) => element(tag, headings[at][1] ?? "", cell)));
  const titles = headings.map(([text]) => text);
  return element(
    "table",
    "listing",
    element("thead", "", line("th", titles)),
    element("tbody", "", ...rows.map((cells) => line("td", cells))),
  );
}

/** @type {(label: string, value: Child, detail?: Child) => HTMLElement} */
export const tile = (label, value, detail) =>
  element(
    "div",
    "tile",
    element("dt", "", label),
    element("dd", "", element("strong", "", value), element("small", "", detail)),
  );
