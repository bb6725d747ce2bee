// The frame: the top bar, the order of the sections, and keeping both in step with the address.
import { hasManyCaptures, page, placeName, places } from "./data.js";
import { changesSection, diffSection, isDiff } from "./diff.js";
import { badge, button, element, link } from "./dom.js";
import { capitalised, counted, formatCount } from "./format.js";
import { healthSection } from "./health.js";
import { inputSection } from "./input.js";
import { linksSection } from "./links.js";
import { memorySection } from "./memory.js";
import { ranksSection } from "./ranks.js";
import { navigate, pickedPlace, picking, remember, setting } from "./state.js";
import { stepsSection } from "./steps.js";
import { tablesSection } from "./tables.js";
import { timelineSection } from "./timeline.js";
import { verdictSection } from "./verdict.js";
import { workSection } from "./work.js";

/** @import {Maybe} from "./data.js" */
/** @import {Child} from "./dom.js" */

/** A section that gives no content is absent. @type {[string, (place: Maybe) => Child[]][]} */
const sections = [
  ["verdict", isDiff ? diffSection : verdictSection],
  ["changes", changesSection],
  ["ranks", ranksSection],
  ["steps", stepsSection],
  ["operators", workSection],
  ["timeline", timelineSection],
  ["memory", memorySection],
  ["input", inputSection],
  ["links", linksSection],
  ["health", healthSection],
  ["tables", tablesSection],
];

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (setting("theme") || (prefersDark.matches && "dark")) === "dark";
const sectionLinks = element("nav", { "aria-label": "Sections" });
const content = element("main", "");
const rankPicker = element(
  "select",
  { id: "rank", "aria-label": "Rank" },
  element("option", "", "All ranks"),
  ...places.map((place) => {
    const mark = page.captures[place].straggler ? " (straggler)" : "";
    return element("option", "", capitalised(placeName(place)) + mark);
  }),
);
const topBar = element(
  "header",
  "top",
  element("h1", "", isDiff ? "msprof-host diff" : "msprof-host"),
  page.synthetic > 0 &&
    badge(page.synthetic < page.captureCount ? "partly synthetic" : "synthetic data"),
  sectionLinks,
  hasManyCaptures && rankPicker,
  button("theme", "◐", () => navigate({ theme: isDark() ? "light" : "dark" }), "Light or dark"),
);

/** @param {Maybe} place */
function notices(place) {
  return [
    !page.complete &&
      element(
        "p",
        "notice alarming",
        "This report is incomplete: records were lost or a plugin failed. ",
        !isDiff && link({ view: "health", ...picking(null) }, "See what is missing"),
      ),
    page.runs > 1 &&
      place === null &&
      element(
        "p",
        "notice",
        `These captures come from ${page.runs} runs, and the means below are over all of them. `,
        "Pick one capture, or compare two runs with ",
        element("code", "", "msprof-host diff"),
        ".",
      ),
    places.length < page.captureCount &&
      element(
        "p",
        "notice",
        `Charts by rank show ${formatCount(places.length)} of ${counted(page.captureCount, "capture")}; `,
        "figures for all ranks count every one. To list them, run ",
        element("code", "", "msprof-host query report.json captures"),
      ),
  ];
}

/** The last section to begin under the top bar. */
const sectionInView = () =>
  [...content.children].findLast(
    (one) => one.getBoundingClientRect().top < topBar.offsetHeight + 60,
  ) ?? content.children[0];

function markSection() {
  for (const entry of sectionLinks.children) {
    entry.ariaCurrent = entry.id === `to-${sectionInView().id}` ? "true" : null;
  }
}

function render() {
  const place = pickedPlace();
  const focused = document.activeElement?.id;
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  rankPicker.selectedIndex = (place ?? -1) + 1;
  const present = sections.flatMap(([id, build], at) => {
    const children = [...(at === 0 ? notices(place) : []), ...build(place)].filter(Boolean);
    const heading = element("h2", at === 0 ? "unseen" : "", capitalised(id));
    const attributes = { id, tabindex: "-1" };
    return children.length > 0 ? [element("section", attributes, heading, ...children)] : [];
  });
  content.replaceChildren(...present);
  sectionLinks.replaceChildren(
    ...present.map(({ id }) =>
      Object.assign(link({ view: id }, capitalised(id)), { id: `to-${id}` }),
    ),
  );
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  markSection();
}

function renderAtView() {
  render();
  const section = [...content.children].find(({ id }) => id === setting("view"));
  if (!(section instanceof HTMLElement)) return;
  scrollBy(0, section.getBoundingClientRect().top - topBar.offsetHeight);
  if (!section.contains(document.activeElement)) section.focus({ preventScroll: true });
}

function renderInPlace() {
  const top = (/** @type {string} */ id) =>
    document.getElementById(id)?.getBoundingClientRect().top;
  const id = sectionInView()?.id;
  const before = top(id) ?? 0;
  render();
  scrollBy(0, (top(id) ?? before) - before);
}

document.body.append(
  topBar,
  content,
  element(
    "footer",
    "",
    `msprof-host ${page.version}. This file is complete in itself and makes no requests.`,
  ),
);
history.scrollRestoration = "manual";
rankPicker.addEventListener("change", () =>
  navigate(picking(places[rankPicker.selectedIndex - 1] ?? null)),
);
prefersDark.addEventListener("change", renderInPlace);
addEventListener("settingchange", renderInPlace);
addEventListener("hashchange", renderAtView);
addEventListener("scroll", markSection);
addEventListener("scrollend", () => remember({ view: scrollY > 0 ? sectionInView().id : null }));
renderAtView();
