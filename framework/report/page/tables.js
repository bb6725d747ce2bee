// Any table, searched, sorted and paged.
import { clamp, page, reportTables, rowsAbout, valueAt } from "./data.js";
import { button, clippedName, element, link, note, panel } from "./dom.js";
import { counted, formatCount, formatFor } from "./format.js";
import { numberSetting, opening, remember, setting } from "./state.js";

/** @import {Maybe, Table} from "./data.js" */

const rowsPerPage = 25;
const longestPlainCell = 32;
const collator = new Intl.Collator("en", { numeric: true });

/** The sorted column's index, or -1. @param {Table} table */
function sortSetting(table) {
  const [name, direction] = setting("sort").split(":");
  return {
    column: table.columns.findIndex((column) => column.name === name),
    direction: direction === "asc" ? "asc" : "desc",
  };
}

/** Rows that have every word of the search in some cell, in the chosen order, unknown last.
 * @type {(table: Table, place: Maybe) => Maybe[][]} */
function matchingRows(table, place) {
  const words = setting("search").toLowerCase().split(" ").filter(Boolean);
  const rows = rowsAbout(table, place).filter((row) =>
    words.every((word) =>
      row.some((_, at) => `${valueAt(table, row, at) ?? ""}`.toLowerCase().includes(word)),
    ),
  );
  const { column, direction } = sortSetting(table);
  if (column < 0) return rows;
  const sign = direction === "asc" ? 1 : -1;
  const isText = table.columns[column].type === "text";
  return rows.sort(({ [column]: a }, { [column]: b }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return sign * (isText ? collator.compare(page.names[a], page.names[b]) : a - b);
  });
}

/** Columns that say nothing are not shown. @param {Table} table */
function tellingColumns(table) {
  const ranksSuffice = table.rows.every((row) => row[0] === row[1]);
  return [...table.columns.keys()].filter((at) => {
    if (at < 2 && page.captureCount === 1 && table.name !== "captures") return false;
    return (at > 0 || !ranksSuffice) && table.rows.some((row) => row[at] !== null);
  });
}

/** @type {(table: Table, place: Maybe) => HTMLElement | false} */
function cutNotice(table, place) {
  const { column, direction } = sortSetting(table);
  const command = [
    `msprof-host query report.json ${table.name}`,
    place !== null && page.captureCount > 1 && `--where capture=${page.captures[place].capture}`,
    column >= 0 && `--sort ${table.columns[column].name}:${direction}`,
  ];
  return (
    table.rows.length < table.total &&
    element(
      "p",
      "notice",
      `This page holds ${formatCount(table.rows.length)} of ${counted(table.total, "row")}: `,
      "the leading ones of each capture. Only those are searched and sorted here. For all, run ",
      element("code", "", command.filter(Boolean).join(" ")),
    )
  );
}

/** @type {(table: Table, at: number, changed: () => void) => HTMLElement} */
function sortingHeader(table, at, changed) {
  const { name, type } = table.columns[at];
  const label = name.replace(/_ns$/, "").replaceAll("_", " ");
  const sorter = button(`sort-${name}`, label, () => {
    const cycle = type === "text" ? ["asc", "desc"] : ["desc", "asc"];
    const { column, direction } = sortSetting(table);
    const next = cycle[column === at ? cycle.indexOf(direction) + 1 : 0];
    remember({ sort: next ? `${name}:${next}` : null, page: null });
    changed();
  });
  return element("th", { class: type === "text" ? "" : "number", title: name }, sorter);
}

/** @type {(table: Table, row: Maybe[], at: number, clips: boolean) => HTMLElement} */
function tableCell(table, row, at, clips) {
  const value = valueAt(table, row, at);
  const text = formatFor(table.columns[at])(value);
  if (table.columns[at].type !== "text") {
    return element("td", { class: "number", title: String(value ?? "") }, text);
  }
  const clipped = { class: "long", tabindex: text.length > longestPlainCell ? "0" : "" };
  return element("td", "", clips ? element("div", clipped, clippedName(text)) : text);
}

/** @type {(body: HTMLElement, table: Table, rows: Maybe[][], columns: number[]) => void} */
function fillRows(body, table, rows, columns) {
  const long = columns.filter((at) =>
    rows.some((row) => String(valueAt(table, row, at)).length > longestPlainCell),
  );
  const cells = (/** @type {Maybe[]} */ row) =>
    columns.map((at) => tableCell(table, row, at, long.includes(at)));
  body.replaceChildren(...rows.map((row) => element("tr", "", ...cells(row))));
  body.style.setProperty("--long-columns", String(long.length));
}

/** @type {(table: Table, place: Maybe) => HTMLElement} */
function tablePanel(table, place) {
  const columns = tellingColumns(table);
  const search = element("input", {
    id: "search",
    type: "search",
    placeholder: "Search",
    "aria-label": `Search ${table.name}`,
    value: setting("search"),
  });
  const headers = columns.map((at) => sortingHeader(table, at, select));
  const body = element("tbody", "");
  const status = element("span", { id: "row-status", role: "status" });
  const notice = element("div", "");
  const previous = button("previous-page", "Previous", () => turnTo(current - 1));
  const next = button("next-page", "Next", () => turnTo(current + 1));
  let rows = table.rows;
  let current = 1;

  /** @param {number} wanted */
  function show(wanted) {
    const last = Math.max(1, Math.ceil(rows.length / rowsPerPage));
    current = clamp(Math.floor(wanted), 1, last);
    const first = (current - 1) * rowsPerPage;
    const shown = rows.slice(first, first + rowsPerPage);
    fillRows(body, table, shown, columns);
    status.textContent = rows.length
      ? `${formatCount(first + 1)}–${formatCount(first + shown.length)} of ${formatCount(rows.length)}`
      : "No matching rows";
    previous.ariaDisabled = String(current === 1);
    next.ariaDisabled = String(current === last);
  }
  /** @param {number} wanted */
  function turnTo(wanted) {
    show(wanted);
    remember({ page: current > 1 ? current : null });
  }
  function select() {
    const { column, direction } = sortSetting(table);
    headers.forEach((header, at) => {
      header.ariaSort = columns[at] === column ? `${direction}ending` : null;
    });
    notice.replaceChildren(cutNotice(table, place) || "");
    rows = matchingRows(table, place);
    show(numberSetting("page", 1));
  }
  search.addEventListener("input", () => {
    remember({ table: table.name, search: search.value, page: null });
    select();
  });
  select();

  const head = element("thead", "", element("tr", "", ...headers));
  const scroller = { class: "scroller", tabindex: "0", role: "region", "aria-label": table.name };
  return panel(
    table.name,
    [search],
    table.about !== "" && note(`A row is ${table.about}.`),
    notice,
    element("div", scroller, element("table", { id: "rows" }, head, body)),
    element("footer", "", status, element("div", "choice", previous, next)),
  );
}

/** @param {Maybe} place */
export function tablesSection(place) {
  const preferred = [setting("table"), "diff_operators", "operators"];
  const chosen =
    preferred.map((name) => reportTables.find((table) => table.name === name)).find(Boolean) ??
    reportTables[0];
  if (!chosen) return [];
  const entries = reportTables.map((table) => {
    const count = element("small", "", formatCount(table.total));
    const entry = link(opening(table.name), element("span", "", table.name), count);
    entry.id = `table-${table.name}`;
    entry.ariaCurrent = table === chosen ? "true" : null;
    return entry;
  });
  const list = element("nav", { "aria-label": "Tables" }, ...entries);
  requestAnimationFrame(() => {
    const { offsetLeft, offsetTop } = entries[reportTables.indexOf(chosen)];
    list.scrollTo(offsetLeft - list.clientWidth / 3, offsetTop - list.clientHeight / 2);
  });
  return [
    element("div", "browser", list, tablePanel(chosen, place)),
    page.tablesLeftOut > 0 &&
      element(
        "p",
        "notice",
        `There was no room for ${counted(page.tablesLeftOut, "more table")}. For any of them, run `,
        element("code", "", "msprof-host query report.json TABLE"),
      ),
  ];
}
