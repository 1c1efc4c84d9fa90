const PAGE = 24;
const FILTERS = ["kind", "camera", "day", "file"];
const DAY_S = 86400;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const list = document.querySelector("#events");
const cards = all(".event");
const cardsById = new Map(cards.map((card) => [card.dataset.id, card]));
const player = document.querySelector("#player");
const stage = player.querySelector("video");
const teaching = document.querySelector("#teaching");
const marks = all(".timeline .mark");

// What the reader has chosen is kept in the address, so that it outlives a reload and can be shared.
let state = new URLSearchParams();
let matching = [];
let nShown = PAGE;
const ticked = () => state.getAll("false");

function restore() {
  const linked = location.hash.match(/^#event-(.+)/);
  state = new URLSearchParams(linked ? { event: linked[1] } : location.hash.slice(1) || stored());
  if (state.get("run") !== list.dataset.run) state.delete("false");
  render();
}

// A notebook's sandbox allows neither history nor storage.
function stored() {
  try {
    return sessionStorage.getItem(location.pathname) ?? "";
  } catch {
    return "";
  }
}

function remember() {
  if (ticked().length) state.set("run", list.dataset.run);
  else state.delete("run");
  const lasting = new URLSearchParams([...state].filter(([name]) => name !== "event" && name !== "view"));
  try {
    history.replaceState(null, "", `#${state}`);
    sessionStorage.setItem(location.pathname, lasting);
  } catch {}
}

function choose(changes) {
  for (const [name, value] of Object.entries(changes)) value ? state.set(name, value) : state.delete(name);
  render();
}

function filter(changes) {
  nShown = PAGE;
  choose(changes);
}

function tick(card, isFalse) {
  state.delete("false", card.dataset.id);
  if (isFalse) state.append("false", card.dataset.id);
  render();
}

const passing = (filters) =>
  cards.filter((card) => filters.every((name) => !state.get(name) || card.dataset[name] === state.get(name)));

function render() {
  remember();
  const direction = { time: 1, latest: -1 }[state.get("order")] ?? 0;
  matching = passing(FILTERS);
  matching.sort((a, b) => direction * (a.dataset.order - b.dataset.order));
  renderFilters();
  renderCards();
  renderTimelines(FILTERS.some((name) => state.get(name)));
  renderPlayer();
  renderTeaching();
}

function renderFilters() {
  for (const chip of all(".filters [data-kind]")) chip.ariaPressed = chip.dataset.kind === (state.get("kind") ?? "");
  for (const select of all(".filters select")) select.value = state.get(select.name) ?? "";
  // Of hundreds of files, only those that the other choices leave are offered.
  const files = new Set(passing(FILTERS.filter((name) => name !== "file")).map((card) => card.dataset.file));
  for (const option of all("[name=file] option:not(:first-child)")) option.hidden = !files.has(option.value);
}

function renderCards() {
  const shown = matching.slice(0, nShown);
  if (shown.length !== list.children.length || shown.some((card, index) => card !== list.children[index])) {
    list.replaceChildren(...shown);
  }
  for (const card of shown) {
    card.hidden = false;
    if (card.dataset.poster && !card.querySelector("video")) addPreview(card);
  }
  const outOf = matching.length < cards.length ? ` (${cards.length} in all)` : "";
  document.querySelector("#tally").textContent = `showing ${shown.length} of ${matching.length}${outOf}`;
  document.querySelector("#more").hidden = shown.length === matching.length;
}

// Only the previews on screen hold a decoder, so that hundreds of them stay light.
const onScreen = new IntersectionObserver((entries) => {
  for (const { target: video, isIntersecting } of entries) {
    if (isIntersecting) video.src = video.closest(".event").dataset.preview;
    else unload(video);
  }
});

function addPreview(card) {
  const video = document.createElement("video");
  Object.assign(video, { muted: true, loop: true, playsInline: true, autoplay: true, poster: card.dataset.poster });
  card.querySelector(".open").append(video);
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) onScreen.observe(video);
}

function unload(video) {
  video.removeAttribute("src");
  video.load();
}

function renderTimelines(isFiltered) {
  const ids = new Set(matching.map((card) => card.dataset.id));
  for (const mark of marks) mark.hidden = !ids.has(mark.dataset.id);
  for (const source of all(".source")) {
    const count = all(".mark:not([hidden])", source).length;
    source.hidden = isFiltered && !count;
    source.querySelector(".of").textContent = isFiltered ? `${count} of ` : "";
  }
  document.body.classList.toggle("filtered", isFiltered);
  // A chosen day fills the width of each timeline that knows the date.
  const dayStart = Date.parse(state.get("day")) / 1000;
  for (const timeline of all(".timeline[data-first]")) {
    timeline.classList.toggle("one-day", !Number.isNaN(dayStart));
    timeline.style.setProperty("--shift", (timeline.dataset.first - dayStart) / DAY_S);
    timeline.style.setProperty("--zoom", timeline.dataset.length / DAY_S);
  }
}

// Events can be a pixel wide and lie inside longer ones, so a tap goes to the nearest, and then to the shortest.
function nearestMark(timeline, x) {
  const distance = (mark) => {
    const box = mark.getBoundingClientRect();
    return Math.max(box.left - x, x - box.right, 0) + Math.min(box.width, 400) / 100;
  };
  const measured = all(".mark:not([hidden])", timeline).map((mark) => [distance(mark), mark]);
  return measured.sort(([a], [b]) => a - b)[0]?.[1];
}

const playing = () => cardsById.get(state.get("event"));

function renderPlayer() {
  const card = playing();
  if (!card) {
    unload(stage);
    return player.close();
  }
  const views = all(".bar [data-view]", player);
  for (const button of views) button.hidden = !card.dataset[button.dataset.view];
  const view = [state.get("view"), ...views.map((button) => button.dataset.view)].find((name) => card.dataset[name]);
  for (const button of views) button.ariaPressed = button.dataset.view === view;
  if (!view) unload(stage);
  else if (stage.getAttribute("src") !== card.dataset[view]) {
    Object.assign(stage, { src: card.dataset[view], loop: view !== "footage", autoplay: true });
    player.querySelector("#unplayable").hidden = true;
  }
  stage.hidden = !view;
  if (player.dataset.id !== card.dataset.id) {
    player.dataset.id = card.dataset.id;
    player.querySelector(".text").replaceWith(card.querySelector(".text").cloneNode(true));
  }
  for (const button of all("[data-step]", player)) button.ariaDisabled = !neighbour(button.dataset.step);
  if (!player.open) player.showModal();
}

const neighbour = (step) => matching[matching.indexOf(playing()) + Number(step)];

function closePlayer() {
  const card = playing();
  if (!card) return;
  nShown = Math.max(nShown, matching.indexOf(card) + 1);
  choose({ event: "", view: "" });
  card.querySelector(".open").focus();
}

function renderTeaching() {
  const ids = new Set(ticked());
  for (const box of all(".actions input")) box.checked = ids.has(box.closest("[data-id]").dataset.id);
  const chosen = cards.filter((card) => ids.has(card.dataset.id) && card.dataset.teach);
  const commands = [...Map.groupBy(chosen, (card) => card.dataset.teach)].map(([command, own]) => {
    const numbers = own.map((card) => card.dataset.number).sort((a, b) => a - b);
    return command.replace(/\{\}(\)?)$/, (_, end) => numbers.join(end ? ", " : " ") + end);
  });
  teaching.hidden = !chosen.length;
  teaching.querySelector("b").textContent = `${chosen.length} false alarm${chosen.length === 1 ? "" : "s"}.`;
  teaching.querySelector("pre").textContent = commands.join("\n");
}

const cardOf = (element) => cardsById.get(element.closest("[data-id]").dataset.id);
const play = (card, view = state.get("view")) => card && choose({ event: card.dataset.id, view });

const ON_CLICK = {
  ".filters [data-kind]": (chip) => filter({ kind: chip.dataset.kind }),
  ".open": (button) => play(cardOf(button)),
  "[data-view]": (button) => play(cardOf(button), button.dataset.view),
  "[data-step]": (button) => play(neighbour(button.dataset.step)),
  ".timeline": (timeline, click) => play(cardsById.get(nearestMark(timeline, click.clientX)?.dataset.id)),
  "#close": closePlayer,
  "#untick": () => choose({ false: "" }),
  "#more": () => {
    nShown += 4 * PAGE;
    render();
  },
  "#copy": () => {
    getSelection().selectAllChildren(teaching.querySelector("pre"));
    document.execCommand("copy"); // the clipboard's own interface is not there on plain HTTP
  },
};

document.addEventListener("click", (click) => {
  for (const [selector, act] of Object.entries(ON_CLICK)) {
    const element = click.target.closest(selector);
    if (element && !(click.ctrlKey || click.metaKey)) {
      click.preventDefault();
      return act(element, click);
    }
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("select")) filter({ [target.name]: target.value });
  else tick(cardOf(target), target.checked);
});

document.addEventListener("keydown", (press) => {
  const card = playing();
  if (!card || press.ctrlKey || press.metaKey || press.altKey) return;
  const key = press.key.toLowerCase();
  if (key === "n" || key === "p") play(neighbour(key === "n" ? 1 : -1));
  if (key === "f" && card.dataset.teach) tick(card, !ticked().includes(card.dataset.id));
});

player.addEventListener("close", () => player.open || closePlayer());
stage.addEventListener("error", () => (player.querySelector("#unplayable").hidden = !stage.getAttribute("src")));
addEventListener("hashchange", restore);
restore();
