// The page's frame: the header, the list of properties, and the one that is open.

import { button, card, fill, html, svg } from "./dom.js";
import { PropertyView } from "./property.js";
import { parseExactly, pollDaemon, readEmbedded } from "./sources.js";
import { counted, extent, number, standing, visible } from "./words.js";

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
let drawnChoices = "";

function currentView() {
  const all = [...views.values()];
  const named = all.find((view) => `#${encodeURIComponent(view.property.name)}` === location.hash);
  const shown = all.find((view) => view.element.isConnected);
  return named ?? shown ?? all.find((view) => standing(view.verdict).tone === "violated") ?? all[0];
}

function drawOverall() {
  const tones = [...views.values()].map((view) => standing(view.verdict).tone);
  const violated = tones.filter((tone) => tone === "violated").length;
  const unjudged = [...views.values()].some(
    ({ verdict }) => standing(verdict).tone === "open" && verdict?.kind !== "exists",
  );
  const doubtful = unjudged || tones.includes("gave-up");
  const clean = tones.includes("accepted") ? "No new violation" : "No violation";
  const among = `${number(violated)} of ${number(tones.length)} violated`;
  const found = tones.filter((tone) => tone === "found").length;
  const remarks = [clean, found && `${number(found)} found`, doubtful && "not all decided"].filter(Boolean);
  overall.className = `badge overall ${violated ? "violated" : remarks.length > 1 ? "gave-up" : "passed"}`;
  overall.textContent = violated ? among : remarks.join(" · ");
}

function drawPage() {
  const current = currentView();
  drawOverall();
  const items = [...views.values()].map((view) => {
    const { tone, label } = standing(view.verdict);
    const name = visible(view.property.name);
    const choose = () => location.assign(`#${encodeURIComponent(view.property.name)}`);
    const detail = html(
      "div",
      "row",
      html("small", "grow line", extent(view.verdict)),
      html("span", `badge ${tone}`, label),
    );
    const attributes = { class: "choice", title: name, "aria-current": view === current };
    return html("li", "", button(attributes, choose, html("div", "line mono name", name), detail));
  });
  // Redrawing what has not changed would take the focus from a reader on the keyboard.
  const wanted = current.property.name + items.map((item) => item.textContent).join();
  if (wanted !== drawnChoices) fill(choices, ...items);
  drawnChoices = wanted;
  if (!current.element.isConnected) fill(stage, current.element);
  current.draw(status.hidden === true);
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

/** @param {Run} finished */
function runCard({ inputs, finished, warnings }) {
  const named = inputs
    .slice(0, 5)
    .map((input) => html("li", { class: "mono line", title: visible(input) }, visible(input).replace(/^.*\//, "")));
  return card(
    "This run",
    html("ul", "", ...named, inputs.length > 5 && html("li", "faint", counted(inputs.length - 5, "more input"))),
    ...warnings.map((warning) => html("p", "caveat", visible(warning))),
    html("small", "faint", finished, html("br", ""), `hypermon ${outline.version}`),
  );
}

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
    outline.live && html("span", "faint", "Live"),
    overall,
    button({ class: "theme", "aria-label": "Switch between light and dark" }, toggleTheme, "◐"),
  ),
  html(
    "div",
    "columns",
    html("div", "stack", html("nav", "card stack", html("h3", "", "Properties"), choices), run && runCard(run)),
    stage,
  ),
);
addEventListener("hashchange", drawPage);

/** @type {Sink} */
const sink = {
  finding: (finding, load) => views.get(finding.property)?.add(finding, load),
  verdicts(verdicts) {
    for (const verdict of verdicts) views.get(verdict.property)?.judge(verdict);
  },
  flush(text) {
    status.textContent = text;
    status.hidden = text === "";
    drawPage();
    document.body.dataset.state = text === "" ? "ready" : "busy";
  },
};
if (run) readEmbedded(run, sink).catch((error) => sink.flush(`This report is damaged: ${error}`));
else void pollDaemon(sink);
