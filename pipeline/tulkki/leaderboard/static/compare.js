// Two systems side by side. Sentences only ever enter the page as text nodes, so markup in them stays text.
"use strict";

const PAGE = 50;
const form = document.getElementById("controls");
const fields = form.elements;
const list = document.getElementById("sentences");
const summary = document.getElementById("summary");
const more = document.getElementById("more");
const systems = JSON.parse(form.dataset.systems);
const scripts = new Map();
let view;
let latest = 0;

// A page that is opened from a disk may not fetch, so the data comes as scripts.
function load(path) {
  if (!scripts.has(path)) {
    const script = Object.assign(document.createElement("script"), { src: path });
    scripts.set(path, new Promise((resolve, reject) => {
      script.onload = () => resolve(script.loaded);
      script.onerror = () => { scripts.delete(path); reject(); };
    }));
    document.head.append(script);
  }
  return scripts.get(path);
}

function offerSystems(wanted) {
  const names = systems[fields.test.value];
  for (const select of [fields.a, fields.b]) select.replaceChildren(...names.map((name) => new Option(name)));
  fields.a.value = names.includes(wanted.a) ? wanted.a : names[0];
  fields.b.value = names.includes(wanted.b) ? wanted.b : names.find((name) => name !== fields.a.value) ?? names[0];
}

// The address holds the choices, so that a comparison can be linked to.
function readAddress() {
  const wanted = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (Object.hasOwn(systems, wanted.test)) fields.test.value = wanted.test;
  if (["a", "b", "test"].includes(wanted.order)) fields.order.value = wanted.order;
  fields.q.value = wanted.q ?? fields.q.value;
  offerSystems({ a: wanted.a ?? fields.a.value, b: wanted.b ?? fields.b.value });
  update();
}

// Whoever searches cannot know which apostrophe or joiner a text has.
function folded(text) {
  return text.normalize("NFC").toLowerCase().replace(/[ʻʼ‘’`]/g, "'").replace(/[\u00ad\u200b-\u200d\u0307]/g, "");
}

async function update() {
  const request = ++latest;
  const folder = `sentences/${fields.test.value}`;
  const names = { a: fields.a.value, b: fields.b.value };
  const paths = [`${folder}/test.js`, `${folder}/outputs/${names.a}.js`, `${folder}/outputs/${names.b}.js`];
  const loaded = await Promise.all(paths.map(load)).catch(() => null);
  if (request !== latest) return;
  list.replaceChildren();
  if (!loaded) {
    summary.textContent = "The sentences did not load. Reload the page.";
    more.hidden = true;
    return;
  }
  const [test, a, b] = loaded;
  const query = folded(fields.q.value.trim());
  const lead = (row) => a.chrf[row] - b.chrf[row];
  const holds = (row) =>
    [test.sources[row], ...test.references[row], a.texts[row], b.texts[row]].some((text) => folded(text).includes(query));
  const rows = [...test.sources.keys()].filter((row) => !query || holds(row));
  const sign = { a: -1, b: 1, test: 0 }[fields.order.value];
  rows.sort((one, other) => sign * (lead(one) - lead(other)));
  const count = (rule) => rows.filter((row) => rule(lead(row))).length.toLocaleString("en");
  summary.textContent = rows.length
    ? `Of ${count(() => true)} ${query ? "matching " : ""}sentence${rows.length > 1 ? "s" : ""}, ` +
      `${names.a} wins ${count((gap) => gap > 0)}, ${names.b} wins ${count((gap) => gap < 0)}, ` +
      `and ${count((gap) => gap === 0)} tie.`
    : "No sentence matches.";
  view = { test, outputs: { a, b }, names, rows };
  showMore();
}

function showMore() {
  const items = view.rows.slice(list.children.length, list.children.length + PAGE).map(sentence);
  list.append(...items);
  more.hidden = list.children.length === view.rows.length;
  return items;
}

function sentence(row) {
  const { test, outputs, names } = view;
  const item = document.getElementById("sentence").content.firstElementChild.cloneNode(true);
  item.querySelector(".source small").textContent = `Source ${row + 1}`;
  Object.assign(item.querySelector(".source p"), test.source, { textContent: test.sources[row] });
  for (const text of test.references[row]) {
    item.querySelector(".references").append(Object.assign(document.createElement("p"), test.target, { textContent: text }));
  }
  const marked = differences(words(outputs.a.texts[row]), words(outputs.b.texts[row]));
  for (const [side, other] of ["ab", "ba"]) {
    const output = outputs[side];
    const box = item.querySelector(`.output.${side}`);
    const won = output.chrf[row] > outputs[other].chrf[row];
    box.classList.toggle("won", won);
    box.querySelector("small").textContent = [
      names[side], `chrF++ ${output.chrf[row].toFixed(1)}`, won && "wins", output.seen.includes(row) && "seen in training",
    ].filter(Boolean).join(" · ");
    Object.assign(box.querySelector("p"), output.side).append(...marked[side]);
  }
  return item;
}

// Whole words, so that a mark never parts a letter from its vowel sign, or breaks a cursive script's joins.
const segmenter = Intl.Segmenter && new Intl.Segmenter(undefined, { granularity: "word" });

function words(text) {
  const composed = text.normalize("NFC");
  return segmenter ? Array.from(segmenter.segment(composed), (part) => part.segment) : composed.split(/(\s+)/);
}

// Marks the words that are outside the longest common subsequence.
function differences(a, b) {
  const blank = (word) => !word.trim();
  const same = (i, j) => a[i] === b[j] && !blank(a[i]);
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = same(i, j) ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const shared = { a: new Set(), b: new Set() };
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (same(i, j)) {
      shared.a.add(i++);
      shared.b.add(j++);
    } else if (common[i + 1][j] >= common[i][j + 1]) i++;
    else j++;
  }
  const nodes = (parts, kept) => parts.map((word, place) =>
    kept.has(place) || blank(word) ? word : Object.assign(document.createElement("mark"), { textContent: word }));
  return { a: nodes(a, shared.a), b: nodes(b, shared.b) };
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", (event) => {
  if (event.target === fields.test) offerSystems({ a: fields.a.value, b: fields.b.value });
  history.replaceState(null, "", `#${new URLSearchParams(new FormData(form))}`);
  update();
});
more.addEventListener("click", () => showMore()[0].focus());
addEventListener("hashchange", readAddress);
readAddress();
