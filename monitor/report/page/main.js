// The page's frame: the header, the list of properties, and the one that is open.

import { DaemonView } from "./daemon.js";
import { button, card, fill, goTo, holdPlace, html, svg } from "./dom.js";
import { meetFile, shortFile } from "./files.js";
import { ProblemList } from "./problems.js";
import { PropertyView } from "./property.js";
import { changeProblem, parseExactly, pollDaemon, readEmbedded } from "./sources.js";
import { counted, extent, overallStanding, standing, visible } from "./words.js";

/** @param {string} id */
function embedded(id) {
  return parseExactly(document.getElementById(id)?.textContent ?? "null");
}

/** @type {Outline} */
const outline = embedded("outline");
/** @type {Run | null} */
const run = embedded("run");
const views = new Map(outline.properties.map((property) => [property.name, new PropertyView(property, outline.live)]));
const overall = html("span", "");
const status = html("span", { class: "caveat", role: "status", hidden: true });
const choices = html("ul", "");
const stage = html("div", "stack");
const daemon = outline.live ? new DaemonView() : undefined;
const problemList = new ProblemList(outline.live ? changeProblem : undefined);
let drawnChoices = "";
/**
 * What an address that names no property shows. It is chosen once, so that Back returns to it.
 * @type {PropertyView | undefined}
 */
let homeView;

function currentView() {
  const all = [...views.values()];
  const named = all.find((view) => `#${encodeURIComponent(view.property.name)}` === location.hash);
  if (named) return named;
  const ofProblem = all.find((view) => view.property.name === problemList.chosen()?.property);
  if (ofProblem) return ofProblem;
  homeView ??= all.find((view) => view.verdict?.grade === "violated") ?? all[0];
  return homeView;
}

function drawOverall() {
  const { tone, label } = overallStanding([...views.values()].flatMap((view) => view.verdict ?? []));
  overall.className = `badge overall ${tone === "passed" && daemon?.isInTrouble ? "open" : tone}`;
  overall.textContent = label;
}

function drawPage() {
  const current = currentView();
  drawOverall();
  problemList.draw();
  const items = [...views.values()].map((view) => {
    const { tone, label } = standing(view.verdict);
    const name = visible(view.property.name);
    const choose = () => goTo(`#${encodeURIComponent(view.property.name)}`);
    const detail = html(
      "div",
      "row",
      html("small", "grow line", extent(view.verdict)),
      html("span", `badge ${tone}`, label),
    );
    const attributes = { class: "choice", title: name, "aria-current": view === current, "data-key": name };
    return html("li", "", button(attributes, choose, html("div", "line mono name", name), detail));
  });
  const wanted = current.property.name + items.map((item) => item.textContent).join();
  if (wanted !== drawnChoices) {
    const resume = holdPlace(choices);
    fill(choices, ...items);
    resume();
  }
  drawnChoices = wanted;
  const shown = [...views.values()].find((view) => view.element.isConnected);
  if (shown !== current) {
    shown?.leave();
    fill(stage, current.element);
    current.enter();
  }
  current.draw(status.hidden === true);
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

/** @param {Run["checksums"]} checksums */
function checksumList(checksums) {
  const lines = checksums.map(({ file, sha256 }) => `${sha256 ?? "not read to its end"}  ${visible(file)}`);
  return html("details", "checksums", html("summary", "", "SHA-256 checksums"), html("pre", "mono", lines.join("\n")));
}

/** @param {Run} finished */
function runCard({ inputs, checksums, finished, warnings }) {
  const named = inputs
    .slice(0, 5)
    .map((input) => html("li", { class: "mono line", title: visible(input) }, visible(shortFile(input))));
  return card(
    "This run",
    html("ul", "", ...named, inputs.length > 5 && html("li", "faint", counted(inputs.length - 5, "more input"))),
    checksums.length > 0 && checksumList(checksums),
    ...warnings.map((warning) => html("p", "caveat", visible(warning))),
    html("small", "faint", finished, html("br", ""), `hypermon ${outline.version}`),
  );
}

run?.inputs.forEach(meetFile);
document.title = `${visible(outline.title)} · hypermon`;
document.body.append(
  html(
    "header",
    "row wrap",
    svg(
      "svg",
      { class: "logo", viewBox: "0 0 26 20" },
      svg("path", { d: "M2 6H24" }),
      svg("path", { d: "M2 11H10C16 11 16 17 24 17" }),
    ),
    html("h1", "", "hypermon"),
    html("span", "grow line mono faint", visible(outline.title)),
    status,
    daemon?.pulse,
    overall,
    button({ class: "theme", "aria-label": "Switch between light and dark" }, toggleTheme, "◐"),
  ),
  daemon?.alarms ?? "",
  html("div", "lead", problemList.element),
  html(
    "div",
    "columns",
    html(
      "div",
      "stack",
      html("nav", "card stack", html("h3", "", "Properties"), choices),
      run && runCard(run),
      daemon?.element,
    ),
    stage,
  ),
);
// The browser would scroll before the property that it returns to is there.
history.scrollRestoration = "manual";
addEventListener("hashchange", drawPage);

/** @type {Sink} */
const sink = {
  finding: (finding, load) => views.get(finding.property)?.add(finding, load),
  verdicts(verdicts) {
    for (const verdict of verdicts) views.get(verdict.property)?.judge(verdict);
  },
  problems(problems) {
    problemList.problems = problems;
  },
  flush(text) {
    status.textContent = text;
    status.hidden = text === "";
    drawPage();
    document.body.dataset.state = text === "" ? "ready" : "busy";
  },
  daemon: (status) => (status ? daemon?.hear(status) : daemon?.lose()),
  restart() {
    if (!problemList.chosen()) history.replaceState(null, "", `#${encodeURIComponent(currentView().property.name)}`);
    location.reload();
  },
};
if (run) readEmbedded(run, sink).catch((error) => sink.flush(`This report is damaged: ${error}`));
else void pollDaemon(outline.generation, sink);
