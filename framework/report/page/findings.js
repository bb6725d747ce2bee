// Findings, ranked. For all ranks, those of one rule are one entry, led by the worst.
import { captureName, hasManyCaptures, page, placeOf, rowsOf, tableNamed } from "./data.js";
import { badge, element, link, note, panel, tableLink } from "./dom.js";
import { formatCount, formatDuration } from "./format.js";
import { opening, picking } from "./state.js";

/** @import {Maybe, Row} from "./data.js" */

const mostFindings = 12;

/** @param {Row} finding */
function findingScope(finding) {
  if (!hasManyCaptures) return null;
  if (finding.capture === null) return element("span", "", "Whole job");
  const name = link(picking(placeOf(finding.capture)), captureName(finding));
  const count = finding["#captures"] ?? 1;
  if (count === 1) return element("span", "", "On ", name);
  const all = count === page.captureCount ? "all " : "";
  const everywhere = link(
    { ...opening("findings"), search: finding.rule },
    `${all}${formatCount(count)} captures`,
  );
  return element("span", "", "On ", everywhere, "; figures of the worst, ", name);
}

/** @type {(finding: Row, at: number) => HTMLElement} */
function findingEntry(finding, at) {
  const table = finding.evidence_table;
  // A straggler stands out only beside the other ranks.
  const place = finding.rule === "straggler" ? null : placeOf(finding.capture);
  const evidence =
    tableNamed(table) && link({ ...opening(table), ...picking(place) }, `Evidence: ${table}`);
  const entry = element(
    "details",
    "finding",
    element(
      "summary",
      "",
      badge(finding.severity ?? "info"),
      element("span", "headline", finding.summary ?? finding.rule),
      finding.recoverable_ns > 0 &&
        element(
          "span",
          { class: "gain", title: "The most by which the whole capture would shrink" },
          `up to ${formatDuration(finding.recoverable_ns)}`,
        ),
    ),
    finding.evidence && element("p", "muted", finding.evidence),
    finding.advice && element("p", "", finding.advice),
    element("p", "sources", findingScope(finding), evidence),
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
  );
}
