// Findings, ranked. For all ranks, those of one rule are one entry, led by the worst.
import { captureName, hasManyCaptures, placeOf, rowsOf, tableNamed } from "./data.js";
import { badge, cutNote, element, link, note, panel, tableLink } from "./dom.js";
import { formatCount, formatDuration } from "./format.js";
import { opening, picking } from "./state.js";

/** @import {Maybe, Row} from "./data.js" */

const mostFindings = 12;

/** Whom the figures in the summary are about. @type {(finding: Row) => string} */
function findingScope(finding) {
  const count = finding["#captures"];
  if (!hasManyCaptures || !count) return "";
  if (count > 1) return `${captureName(finding)}, the worst of ${formatCount(count)}`;
  return /\brank \d/i.test(finding.summary) ? "" : captureName(finding);
}

/** @param {Row} finding */
function findingLinks(finding) {
  const table = finding.evidence_table;
  const place = hasManyCaptures ? placeOf(finding.capture) : null;
  // A straggler stands out only beside the other ranks.
  const evidence = { ...opening(table), ...picking(finding.rule === "straggler" ? null : place) };
  return [
    tableNamed(table) && link(evidence, `Evidence: ${table}`),
    place !== null &&
      "#captures" in finding &&
      link(picking(place), `Show ${captureName(finding)}`),
    finding["#captures"] > 1 &&
      link({ ...opening("findings"), search: finding.rule }, "Each rank’s finding"),
  ];
}

/** @type {(finding: Row, at: number) => HTMLElement} */
function findingEntry(finding, at) {
  const entry = element(
    "details",
    "finding",
    element(
      "summary",
      "",
      badge(finding.severity ?? "info"),
      element(
        "span",
        "headline",
        finding.summary ?? finding.rule,
        " ",
        element("small", "", findingScope(finding)),
      ),
      finding.recoverable_ns > 0 &&
        element(
          "span",
          { class: "gain", title: "The most by which the whole capture would shrink" },
          `up to ${formatDuration(finding.recoverable_ns)}`,
        ),
    ),
    finding.evidence && element("p", "muted", finding.evidence),
    finding.advice && element("p", "", finding.advice),
    element("p", "sources", ...findingLinks(finding)),
  );
  entry.open = at < 2;
  return entry;
}

/** @param {Maybe} place */
export function findingsPanel(place) {
  const findings = place === null ? rowsOf("findings/all") : rowsOf("findings", place);
  if (findings.length === 0) return null;
  // The other ranks' findings are mostly the straggler's symptoms.
  findings.sort((a, b) => Number(b.rule === "straggler") - Number(a.rule === "straggler"));
  return panel(
    "What to fix first",
    [tableLink("findings")],
    ...findings.slice(0, mostFindings).map(findingEntry),
    findings.length > mostFindings && note("The table has more."),
    place !== null && cutNote("findings"),
  );
}
