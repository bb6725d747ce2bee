// The page of `msprof-host diff`: what changed from one run to another.
import { maxOf, parts, rowsOf, tableNamed } from "./data.js";
import {
  badge,
  bar,
  briefName,
  element,
  listing,
  note,
  panel,
  panelRow,
  tableLink,
  tile,
} from "./dom.js";
import { capitalised, counted, formatDuration, formatShare, signed, unknown } from "./format.js";

/** @import {Row} from "./data.js" */

export const isDiff = Boolean(tableNamed("diff_summary"));
const mostChanges = 12;

/** @param {string} metric */
const metricName = (metric) =>
  parts.find(({ column }) => [metric, `${metric}_ns`].includes(column))?.name ??
  capitalised(metric.replace(/_ns$/, "").replaceAll("_", " "));

/** Slower grows to the right of the middle, and faster to the left.
 * @type {(change: number, reach: number) => HTMLElement} */
function changeBar(change, reach) {
  const share = Math.abs(change) / (2 * reach || 1);
  return bar(
    { share: change < 0 ? 0.5 - share : 0.5, color: "none" },
    { share, color: change < 0 ? "less" : "more" },
  );
}

/** @type {(rows: Row[], name: (row: Row) => string) => HTMLElement} */
function changeListing(rows, name) {
  const reach = maxOf(rows.map((row) => Math.abs(row.change_ns)));
  return listing(
    [
      ["Name"],
      ["Base", "number muted optional"],
      ["New", "number muted optional"],
      ["", "meter centred optional"],
      ["Change", "number"],
      ["Relative", "number"],
    ],
    rows.map((row) => [
      briefName(name(row)),
      formatDuration(row.base_ns),
      formatDuration(row.new_ns),
      changeBar(row.change_ns ?? 0, reach),
      signed(formatDuration)(row.change_ns),
      ["added", "removed"].includes(row.status)
        ? badge(row.status)
        : signed(formatShare)(row.change_share),
    ]),
  );
}

/** @param {Row} judged */
function diffHeadline({ metric, change_ns, change_share }) {
  if (change_ns === null) return "The runs have no figure in common";
  if (change_ns === 0) return `${metricName(metric)} is unchanged`;
  const amount = change_share === null ? "" : `${formatShare(Math.abs(change_share))} `;
  return `The new run is ${amount}${change_ns > 0 ? "slower" : "faster"}`;
}

/** @param {Row} input */
const inputEntry = ({ role, path, captures, steps, complete }) =>
  element(
    "li",
    "",
    badge(role),
    element(
      "div",
      "",
      path,
      note(
        counted(captures ?? 0, "capture"),
        steps > 0 && ` · ${counted(steps, "step")}`,
        complete === 0 && element("span", "alert", " · incomplete"),
      ),
    ),
  );

export function diffSection() {
  const rows = rowsOf("diff_summary");
  const [judged] = rows;
  if (!judged) return [];
  const inputs = rowsOf("diff_inputs");
  return [
    element("p", "outcome", diffHeadline(judged)),
    element(
      "dl",
      "tiles",
      tile("Base", formatDuration(judged.base_ns), metricName(judged.metric)),
      tile("New", formatDuration(judged.new_ns), metricName(judged.metric)),
      tile("Change", signed(formatDuration)(judged.change_ns), judged.basis),
    ),
    panelRow(
      "wide-first",
      panel(
        "Where the time changed",
        [tableLink("diff_summary")],
        changeListing(rows, (row) => metricName(row.metric)),
      ),
      inputs.length > 0 && panel("Runs", [], element("ul", "troubles", ...inputs.map(inputEntry))),
    ),
  ];
}

/** @param {Row} row */
const changedName = (row) =>
  (row.name ?? row.type ?? unknown) + (row.side === "host" ? " (host)" : "");

export function changesSection() {
  let previous = "";
  return ["operator_types", "operators", "kernels"].map((kind) => {
    const table = `diff_${kind}`;
    const rows = rowsOf(table)
      .filter((row) => row.status !== "same")
      .slice(0, mostChanges);
    const names = rows.map(changedName).join();
    if (rows.length === 0 || names === previous) return null;
    previous = names;
    return panel(metricName(kind), [tableLink(table)], changeListing(rows, changedName));
  });
}
