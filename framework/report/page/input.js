// The input pipeline: its queues, and the device's waits for a batch.
import { curveChart, seriesAxis } from "./curves.js";
import { captureName, hasManyCaptures, page, placeName, places, rowsOf, sumOf } from "./data.js";
import { bar, clippedName, cutNote, listing, note, panel, panelRow, tableLink } from "./dom.js";
import { formatCount, formatDuration, formatShare, unknown } from "./format.js";

/** @import {Maybe, Row} from "./data.js" */

const mostQueues = 12;

/** @type {(row: Row, name: string, picked: Maybe) => HTMLElement} */
const queueName = (row, name, picked) =>
  clippedName(picked === null && row.capture !== null ? `${name}, ${captureName(row)}` : name);

/** @type {(part: Maybe, whole: Maybe) => Maybe} */
const ratioOf = (part, whole) => (part === null || !whole ? null : part / whole);

/** @param {Maybe} picked */
function queuesPanel(picked) {
  const emptiness = (/** @type {Row} */ row) => ratioOf(row.empty, row.batches);
  const queues = rowsOf("input_queues", picked);
  if (queues.length === 0) return null;
  if (picked === null) queues.sort((a, b) => (emptiness(b) ?? 0) - (emptiness(a) ?? 0));
  const rows = queues
    .slice(0, mostQueues)
    .map((row) => [
      queueName(row, `${row.queue} queue${row.mode ? ` (${row.mode})` : ""}`, picked),
      bar({ share: emptiness(row) ?? 0, color: "more" }),
      formatShare(emptiness(row)),
      formatCount(row.mean_fill) + (row.capacity ? ` of ${formatCount(row.capacity)}` : ""),
      formatCount(row.batches),
    ]);
  return panel(
    "Queues",
    [tableLink("input_queues")],
    listing(
      [
        ["Queue"],
        ["", "meter optional"],
        ["Empty", "number"],
        ["Mean fill", "number"],
        ["Batches", "number muted optional"],
      ],
      rows,
    ),
    note("A queue that is often found empty starves what follows it."),
    cutNote("input_queues"),
  );
}

/** @param {Maybe} picked */
function stagesPanel(picked) {
  const all = rowsOf("input_stages", picked);
  const stages = all.filter((row) => row.capture === all[0].capture);
  if (stages.length === 0) return null;
  const rows = stages
    .slice(0, 2 * mostQueues)
    .map((row) => [
      clippedName(`${row.stage} ${row.type ?? unknown}`),
      bar({ share: row.share ?? 0, color: "neutral" }),
      formatShare(row.share),
      formatCount(row.workers),
      formatCount(row.parent),
    ]);
  return panel(
    `Pipeline stages${hasManyCaptures ? `, ${captureName(stages[0])}` : ""}`,
    [tableLink("input_stages")],
    listing(
      [
        ["Stage"],
        ["", "meter optional"],
        ["Output fill", "number"],
        ["Workers", "number"],
        ["Feeds", "number muted optional"],
      ],
      rows,
    ),
    note("The slow stage has a full queue before it and an empty one after it."),
    cutNote("input_stages"),
  );
}

/** @param {Maybe} picked */
function waitPanels(picked) {
  const waited = page.inputWaits.map((series) => sumOf(series?.curves.wait_ns ?? []));
  const recorded = places.filter((place) => page.inputWaits[place]);
  const place = picked ?? recorded.sort((a, b) => waited[b] - waited[a])[0];
  const series = page.inputWaits[place];
  if (!series) return [];
  const charts = [
    { title: "Wait for a batch", column: "wait_ns", format: formatDuration, kept: "Longest" },
    { title: "Batches queued", column: "queue_size", format: formatCount, kept: "Fewest" },
  ];
  return charts.map(({ title, column, format, kept }) => {
    const name = series.width > 1 ? `${kept} in each ${series.width} fetches` : "At each fetch";
    return (
      series.curves[column] &&
      panel(
        title + (hasManyCaptures ? `, ${placeName(place)}` : ""),
        [tableLink("input_waits")],
        ...curveChart({
          id: `${column}-chart`,
          label: title,
          axis: seriesAxis(series, "Fetch"),
          format,
          curves: [{ name, color: "neutral", shape: "stack", values: series.curves[column] }],
          cutsOutliers: column === "wait_ns",
        }),
      )
    );
  });
}

/** @param {Maybe} place */
export const inputSection = (place) => [
  panelRow("", queuesPanel(place), stagesPanel(place)),
  panelRow("", ...waitPanels(place)),
];
