// Tabs, the grid, and the keys. A stranger's text is set with textContent, or was escaped by html.py.
const ROWS_AT_ONCE = 200;
const MOST_CELLS = 90;
const OUTCOMES = { passed: ["✓", "good"], failed: ["✗", "bad"], errored: ["!", "warn"] };
const KEYS = {
  page: "1–9 tabs · j k links · enter open · t theme",
  grid: "1–9 tabs · j k move · enter open · / filter · t theme",
  trial: "j k steps · s suspects · enter unfold · [ ] trials · esc back · t theme",
};

const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function unpack(id) {
  const bytes = Uint8Array.from(atob(byId(id).textContent), (c) => c.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

const { cells, rows, groups } = JSON.parse(await unpack("data"));
const rowOf = new Map(rows.map((row) => [row.id, row]));
const panes = all("[data-tab]");
const [grid, trial] = [panes[1], byId("trial")];
const slug = (pane) => pane.dataset.tab.toLowerCase().replace(/\W+/g, "-");
const stepLink = (row, step) => `#trial-${row.id}` + (step === undefined ? "" : `-step-${step}`);
const state = { pane: null, listed: rows, group: null, open: null, back: "#trials" };

// One cell a step. In a long run, a cell stands for several steps and shows the most telling one.
function strip(row, most) {
  const count = Math.min(row.cells.length, most);
  const made = element("span", { className: "strip" });
  for (let n = 0; n < count; n++) {
    const [first, end] = [n, n + 1].map((x) => Math.floor((x * row.cells.length) / count));
    const marked = row.marked.find((at) => first <= at && at < end);
    const at = marked ?? first;
    const [kind, glyph, failed] = cells[row.cells[at]];
    const step = row.numbers?.[at] ?? at + 1;
    const className = `${kind}${failed ? " failed" : ""}${marked === undefined ? "" : " marked"}`;
    const title = `Step ${step}: ${kind.replace("_", " ")}${failed ? ", failed" : ""}`;
    made.append(element("a", { className, title, href: stepLink(row, step), tabIndex: -1 }, glyph));
  }
  return made;
}

function gridRow(row) {
  const [mark, ink] = row.doubted ? ["?", "warn"] : (OUTCOMES[row.outcome] ?? ["–", "muted"]);
  const name = element("a", { className: "name", href: stepLink(row), title: row.who }, row.task);
  if (several) name.append(element("small", {}, row.who));
  const finding = element("span", { className: "tag", title: row.findings.join(", ") }, row.findings[0] ?? "");
  const outcome = element("b", { className: ink, title: row.doubted ? "doubted pass" : row.outcome }, mark);
  return element("div", { className: "row" }, outcome, name, finding, strip(row, MOST_CELLS));
}

const several = new Set(rows.map((row) => row.who)).size > 1;
const filter = element("input", { type: "search", placeholder: "Filter by task, job, outcome or finding" });
const [tally, list, end] = [element("span", { className: "muted" }), element("div"), element("div")];
const kinds = new Map(Object.values(cells).map(([kind, glyph]) => [kind, glyph]));
const legend = [...kinds].map(([kind, glyph]) => element("span", { className: kind }, `${glyph} ${kind.replace("_", " ")}`));
legend.push(element("span", { className: "failed" }, "failed call"), element("span", { className: "marked" }, "finding"));
grid.append(element("div", { className: "filter" }, filter, tally), element("p", { className: "legend" }, ...legend), list, end);

function moreRows() {
  list.append(...state.listed.slice(list.children.length, list.children.length + ROWS_AT_ONCE).map(gridRow));
}

function fillGrid() {
  const words = filter.value.toLowerCase().split(/\s+/);
  const members = state.group && new Set(groups[state.group]);
  state.listed = rows.filter((row) => {
    const said = [row.task, row.who, row.outcome, row.doubted ? "doubted" : "", ...row.findings].join(" ");
    return (!members || members.has(row.id)) && words.every((word) => said.toLowerCase().includes(word));
  });
  tally.replaceChildren(`${state.listed.length} of ${rows.length} trials`);
  if (members) tally.append(`: ${byId(state.group).firstChild.textContent} · `, element("a", { href: "#trials" }, "show all"));
  list.replaceChildren();
  moreRows();
}

function show(pane) {
  for (const each of [...panes, trial]) each.hidden = each !== pane;
  panes.forEach((each, n) => tabs[n].classList.toggle("current", each === (pane === trial ? grid : pane)));
  document.querySelector("footer").textContent = KEYS[pane === trial ? "trial" : pane === grid ? "grid" : "page"];
  if (state.pane !== pane) {
    document.activeElement.blur();
    scrollTo(0, 0);
  }
  state.pane = pane;
}

function point(target) {
  all(".card.current").forEach((card) => card.classList.remove("current"));
  target?.classList.add("current");
  target?.scrollIntoView();
}

async function openTrial(row, step) {
  if (state.open !== row) {
    const packed = byId(`packed-${row.id}`);
    trial.innerHTML = packed ? await unpack(packed.id) : "<p>This trial was left out to keep the file small.</p>";
    const back = element("a", { href: state.back }, "← back");
    trial.prepend(element("div", { className: "map" }, back, element("b", {}, row.task), strip(row, 3 * MOST_CELLS)));
    state.open = row;
    scrollTo(0, 0);
  }
  trial.querySelector("a").href = state.back;
  show(trial);
  document.documentElement.style.scrollPaddingTop = `${trial.firstChild.offsetHeight + 8}px`;
  all(".strip a", trial).forEach((cell) => cell.classList.toggle("current", cell.hash === location.hash));
  point(step && byId(location.hash.slice(1)));
}

function route() {
  const name = location.hash.slice(1);
  const [, id, step] = name.match(/^trial-(\d+)(?:-step-(\d+))?$/) ?? [];
  if (rowOf.has(+id)) return openTrial(rowOf.get(+id), step);
  state.back = location.hash || `#${slug(panes[0])}`;
  if (name.startsWith("trials")) {
    const group = name.slice("trials-".length);
    const wanted = Object.hasOwn(groups, group) ? group : null;
    if (wanted !== state.group || !list.children.length) {
      state.group = wanted;
      fillGrid();
    }
    show(grid);
    return all(".name", list)[state.listed.indexOf(state.open)]?.focus();
  }
  const card = name.startsWith("group-") ? byId(name) : null;
  show(card?.closest("[data-tab]") ?? panes.find((pane) => slug(pane) === name) ?? panes[0]);
  point(card);
}

function move(by) {
  if (state.pane === trial) {
    const steps = all(".card[id*='-step-']", trial);
    const next = steps[steps.findIndex((card) => card.classList.contains("current")) + by];
    return next && location.replace(`#${next.id}`);
  }
  const links = all(state.pane === grid ? ".name" : "a", state.pane);
  links[Math.max(links.indexOf(document.activeElement) + by, 0)]?.focus();
}

function turn(by) {
  const next = state.listed[state.listed.indexOf(state.open) + by];
  if (next) location.replace(stepLink(next));
}

function nextSuspect() {
  const links = state.open.suspects.map((step) => stepLink(state.open, step));
  if (links.length) location.replace(links[(links.indexOf(location.hash) + 1) % links.length]);
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

const EVERYWHERE = { j: () => move(1), k: () => move(-1), t: switchTheme };
const IN_FILTER = { Enter: () => move(1), ArrowDown: () => move(1) };
const IN_GRID = { "/": () => filter.focus(), ArrowDown: () => move(1), ArrowUp: () => move(-1) };
const IN_TRIAL = {
  s: nextSuspect,
  "]": () => turn(1),
  "[": () => turn(-1),
  Escape: () => (location.hash = state.back),
  Enter: () => all(".card.current .long").forEach((code) => code.classList.toggle("open")),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target.matches("a, button, summary")) return;
  const here = state.pane === trial ? IN_TRIAL : state.pane === grid ? IN_GRID : {};
  const act = (event.target === filter ? IN_FILTER : { ...EVERYWHERE, ...here })[event.key];
  if (act) {
    event.preventDefault();
    act();
  }
});
addEventListener("click", (event) => {
  if (getSelection().isCollapsed) event.target.closest(".long")?.classList.toggle("open");
});
addEventListener("hashchange", route);
filter.addEventListener("input", fillGrid);
new IntersectionObserver(([seen]) => seen.isIntersecting && moreRows(), { rootMargin: "1000px" }).observe(end);

const tabs = panes.map((pane) => element("a", { href: `#${slug(pane)}` }, pane.dataset.tab));
tabs.forEach((tab, n) => (EVERYWHERE[n + 1] = () => tab.click()));
document.querySelector("nav").append(...tabs, element("button", { onclick: switchTheme, title: "Light or dark" }, "◐"));
for (const [id, members] of Object.entries(groups)) {
  byId(id)?.append(element("a", { href: `#trials-${id}` }, `Show its trials (${members.length}) →`));
}
await route();
