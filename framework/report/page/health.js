// What was skipped or damaged.
import { captureName, hasManyCaptures, rowsOf } from "./data.js";
import { badge, cutNote, element, note, panel, tableLink } from "./dom.js";
import { counted, formatCount } from "./format.js";

/** @import {Maybe, Row} from "./data.js" */

const mostTroubles = 12;
const troubleOrder = ["failed", "error", "warning", "skipped", "note"];

/** @type {(row: Row) => string} */
const troubleLevel = (row) => row.severity ?? row.status;

/** @param {Row} row */
function troubleEntry(row) {
  const captures = row["#captures"] ?? 1;
  const count = row["#count"] ?? row.count;
  const details = [
    row.plugin,
    count > 1 && `count ${formatCount(count)}`,
    hasManyCaptures && captures > 1 && counted(captures, "capture"),
    hasManyCaptures && captures === 1 && row.capture !== null && captureName(row),
    row.file && (captures > 1 ? "first in " : "") + row.file,
    typeof row.position === "number" && `${row.unit ?? "at"} ${formatCount(row.position)}`,
  ];
  return element(
    "li",
    "",
    badge(troubleLevel(row)),
    element("div", "", row.message, note(details.filter(Boolean).join(" · "))),
  );
}

/** @param {Maybe} place */
export function healthSection(place) {
  const rows = (/** @type {string} */ table) =>
    place === null ? rowsOf(`${table}/all`) : rowsOf(table, place);
  const rank = (/** @type {Row} */ row) => troubleOrder.indexOf(troubleLevel(row));
  const troubles = [...rows("plugin_runs"), ...rows("diagnostics")]
    .filter((row) => row.status !== "ok")
    .sort((a, b) => rank(a) - rank(b));
  if (troubles.length === 0) return [];
  return [
    panel(
      "Skipped or damaged",
      [tableLink("diagnostics") ?? tableLink("plugin_runs")],
      element("ul", "troubles", ...troubles.slice(0, mostTroubles).map(troubleEntry)),
      troubles.length > mostTroubles && note("The tables diagnostics and plugin_runs have more."),
      place !== null && cutNote("diagnostics"),
    ),
  ];
}
