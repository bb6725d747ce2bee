// Rows for charts with a row per rank. Many ranks share thin rows, under full rows for the notable.
import { page, placeName, ranksAreNames, stragglerPlaces } from "./data.js";
import { drawLabel } from "./plot.js";
import { navigate, picking } from "./state.js";

/** @import {Maybe} from "./data.js" */
/** @import {Pen} from "./plot.js" */
/** @typedef {{members: number[], y: number, height: number}} LaneRow */

const mostFullRows = 24;
const mostThinRows = 128;

/** @param {LaneRow} row */
export function laneName({ members }) {
  const [first, last] = [members[0], members[members.length - 1]];
  const mark = members.some((place) => page.captures[place].straggler) ? " (straggler)" : "";
  return (first === last ? placeName(first) : `${placeName(first)} to ${placeName(last)}`) + mark;
}

/** @type {(shown: number[], picked: Maybe, top?: number) => LaneRow[]} */
function laneRows(shown, picked, top = 0) {
  /** @type {LaneRow[]} */
  const rows = [];
  let y = top;
  /** @type {(members: number[], height: number, gap: number) => void} */
  function add(members, height, gap) {
    rows.push({ members, y, height });
    y += height + gap;
  }
  if (shown.length <= mostFullRows) {
    const height = shown.length === 1 ? 64 : shown.length <= 4 ? 32 : shown.length <= 10 ? 20 : 14;
    for (const place of shown) add([place], height, 2);
    return rows;
  }
  const notable = [...stragglerPlaces.slice(0, 4), picked, shown[0]];
  for (const place of shown) if (notable.includes(place)) add([place], 20, 2);
  y += 10;
  const each = Math.ceil(shown.length / mostThinRows);
  const height = Math.floor(300 / Math.ceil(shown.length / each));
  for (let at = 0; at < shown.length; at += each) add(shown.slice(at, at + each), height, 0);
  return rows;
}

/** @type {(shown: number[], picked: Maybe, top?: number) => Lanes} */
export const layLanes = (shown, picked, top) => new Lanes(laneRows(shown, picked, top), picked);

export class Lanes {
  /** @param {LaneRow[]} rows @param {Maybe} picked */
  constructor(rows, picked) {
    const last = rows[rows.length - 1];
    this.rows = rows;
    this.picked = picked;
    this.bottom = last.y + last.height;
    this.centers = rows.map((row) => row.y + row.height / 2);
    this.margin = 24 + 6.2 * placeName(last.members[0]).length + (ranksAreNames ? 0 : 6);
  }

  /** @param {number} y */
  at(y) {
    return this.rows.find((row) => y >= row.y && y < row.y + row.height);
  }

  /** Picks the row's rank, or all ranks if it is picked already. @param {number} y */
  pick(y) {
    const members = this.at(y)?.members;
    if (!members || page.captureCount === 1) return;
    const place = members.find((one) => page.captures[one].straggler) ?? members[0];
    navigate(picking(place === this.picked ? null : place));
  }

  /** @param {Pen} pen */
  drawNames(pen) {
    const font = pen.font;
    let free = 0;
    this.rows.forEach(({ members, height }, at) => {
      const y = this.centers[at];
      const isThin = height < 13;
      const isStraggler = members.some((place) => page.captures[place].straggler);
      const isPicked = members[0] === this.picked && page.captureCount > 1;
      if (isStraggler) drawLabel(pen, "▶", this.margin - 2, y, "right", "alert");
      if (isThin && (y < free || y > this.bottom - 5)) return;
      const stress = !isThin && (isStraggler ? "alert" : isPicked && "text");
      pen.font = stress ? `600 ${font}` : font;
      drawLabel(pen, placeName(members[0]), this.margin - 15, y, "right", stress || "muted");
      pen.font = font;
      free = isThin ? y + 32 : 0;
    });
  }
}
