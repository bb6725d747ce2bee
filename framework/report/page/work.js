// The operator types, operators and kernels that take longest.
import { figuresOf, maxOf, rowsOf } from "./data.js";
import {
  bar,
  briefName,
  choice,
  clippedName,
  cutNote,
  element,
  listing,
  note,
  panel,
  panelRow,
  tableLink,
} from "./dom.js";
import { capitalised, formatCount, formatDuration, formatShare, unknown } from "./format.js";

/** @import {Maybe, Row} from "./data.js" */

const mostListed = 10;

/** @type {(table: string, place: Maybe) => Row[]} */
const longestRows = (table, place) =>
  (place === null ? rowsOf(`${table}/all`) : rowsOf(table, place)).sort(
    (a, b) => b.total_ns - a.total_ns,
  );

/** @type {(title: string, table: string, rows: Row[], second?: string) => HTMLElement | null} */
function longestPanel(title, table, rows, second) {
  const top = rows.slice(0, mostListed);
  if (top.length === 0) return null;
  const longest = maxOf(top.map((row) => row.total_ns));
  const hasSecond = second && top.some((row) => row[second]);
  /** @type {[string, string?][]} */
  const headings = [
    ["Name"],
    ["", "meter optional"],
    ["Share", "number"],
    ["Total", "number"],
    ["Runs", "number muted optional"],
  ];
  if (hasSecond) headings.splice(1, 0, [capitalised(second), "second muted optional"]);
  if (second) headings.push(["Mean", "number muted optional"]);
  const lines = top.map((row) => [
    briefName(row.name ?? row.type ?? unknown),
    ...(hasSecond ? [clippedName(row[second] ?? unknown)] : []),
    bar({ share: row.total_ns / longest, color: "neutral" }),
    formatShare(row.share),
    formatDuration(row.total_ns),
    formatCount(row.count),
    ...(second ? [formatDuration(row.mean_ns)] : []),
  ]);
  return panel(title, [tableLink(table)], listing(headings, lines));
}

/** @param {Maybe} place */
export function workSection(place) {
  const types = longestRows("operator_types", place);
  const operators = longestRows("operators", place);
  const kernels = longestRows("kernels", place);
  const sides = [...new Set([...types, ...operators].map((row) => String(row.side)))].sort();
  if (sides.length === 0 && kernels.length === 0) return [];
  const [side, buttons] = choice(
    "side",
    sides.map((key) => ({ key, name: capitalised(key) })),
  );
  const onSide = (/** @type {Row} */ row) => String(row.side) === side.key;
  for (const kernel of kernels) kernel.share ??= kernel.total_ns / figuresOf(place).kernelNs;
  // Where operators are named after their types, or kernels after their operators, one list is enough.
  /** @type {(rows: Row[], others: string[]) => Row[]} */
  const ifNew = (rows, others) =>
    rows.slice(0, mostListed).some((row) => !others.includes(row.name)) ? rows : [];
  const [typeNames, operatorNames] = [
    types.map((row) => row.type),
    operators.map((row) => row.name),
  ];
  const distinct = ifNew(operators.filter(onSide), typeNames);
  // Only a list with a row to itself has room for the kernels' operators.
  const second = distinct.length > 0 ? "operator" : undefined;
  const lists = [
    longestPanel("Operator types", "operator_types", types.filter(onSide)),
    longestPanel("Operators", "operators", distinct),
    side?.key !== "host" &&
      longestPanel("Kernels", "kernels", ifNew(kernels, operatorNames), second),
  ].filter(Boolean);
  return [
    buttons && element("div", "tools", buttons),
    panelRow("wide-last", ...lists.slice(0, 2)),
    lists[2],
    place !== null && cutNote("operator_types", "operators", "kernels"),
    place === null && note("Totals and runs are means per capture."),
  ];
}
