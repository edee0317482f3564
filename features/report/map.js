// The map, and what the tables share with it. Crawled text enters the page only as text nodes.
"use strict";

const find = (selector, within = document) => within.querySelector(selector);
const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];
const data = (selector) => JSON.parse(find(selector).textContent);
const pages = data("#table").map(
  ([url, title, language, relevance, site, ...labels]) => ({ url, title, language, relevance, site, labels }),
);
const { choices, free } = data("#labels");
const siteNames = [...find("#site").options].slice(1).map((option) => option.text);
const dots = findAll("#map circle");
const pageOf = (dot) => pages[dot.dataset.line];
const titleOf = (page) => page.title || "(no title)";

function readable(url) {
  const address = url.replace(/^https?:\/\//, "");
  try {
    return decodeURI(address).replace(/\p{C}/gu, "\ufffd");
  } catch {
    return address;
  }
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// The number of a page's site, or of its label if the map is coloured by one.
function groupOf(page) {
  const heading = find("#colour")?.value;
  return heading ? page.labels?.[heading] : page.site;
}

function paint(node, group) {
  node.classList.remove(...[...node.classList].filter((name) => name.startsWith("site")));
  node.classList.add(`site${group ?? ""}`);
  return node;
}

function chip(tag, heading, value) {
  const [title, values] = choices[heading];
  const made = element(tag, "chip", paint(element("i", "dot"), value), element("bdi", "", values[value]));
  return Object.assign(made, { title });
}

// While the reader points at an entry of a legend, the dots of other pages fade.
function highlights(entry, isOwn) {
  const fade = (on) => dots.forEach((dot) => dot.classList.toggle("faded", on && !isOwn(pageOf(dot))));
  for (const event of ["pointerenter", "focus"]) entry.addEventListener(event, () => fade(true));
  for (const event of ["pointerleave", "blur"]) entry.addEventListener(event, () => fade(false));
}

function colourMap() {
  if (!dots.length) return;
  const heading = find("#colour").value;
  for (const dot of dots) paint(dot, groupOf(pageOf(dot))).classList.remove("faded");
  const key = (choices[heading]?.[1] ?? []).map((_, value) => {
    const entry = chip("button", heading, value);
    entry.classList.add("opens");
    entry.dataset.label = `${heading}:${value}`;
    highlights(entry, (page) => groupOf(page) === value);
    return entry;
  });
  find("#key").replaceChildren(...key);
  find("#map").classList.toggle("labelled", heading !== "");
}

// Colours alone cannot tell dozens of sites apart, so the largest are named, if they lie together.
function nameSites() {
  const [names, taken, bySite] = [find("#names"), [], []];
  const { clientWidth: width, clientHeight: height } = find("#map .frame");
  const middle = (values) => values.sort((a, b) => a - b)[values.length >> 1];
  const least = (items, cost) => items.reduce((a, b) => (cost(a) <= cost(b) ? a : b));
  const all = dots.map((dot) => ({ x: dot.cx.baseVal.value, y: dot.cy.baseVal.value, site: pageOf(dot).site }));
  for (const place of all) (bySite[place.site] ??= []).push(place);
  names.replaceChildren();
  bySite.slice(0, 60).forEach((places, site) => {
    const centre = { x: middle(places.map(({ x }) => x)), y: middle(places.map(({ y }) => y)) };
    const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
    const anchor = least(places, (place) => distance(place, centre));
    if (middle(places.map((place) => distance(place, anchor))) > width / 6) return;
    const name = names.appendChild(paint(element("bdi", "", siteNames[site]), site));
    const { offsetWidth: wide, offsetHeight: high } = name;
    const x = Math.max(wide / 2, Math.min(anchor.x, width - wide / 2));
    const touches = (y, box) => 2 * Math.abs(box.x - x) < wide + (box.wide ?? 8) && Math.abs(box.y - y) < high;
    const around = places.filter((place) => distance(place, anchor) < width / 6).map(({ y }) => y);
    const heights = [Math.min(...around) - 20, Math.max(...around) + 20, anchor.y - 20, anchor.y + 20];
    const free = heights.filter((y) => y > -22 && y < height + 22 && !taken.some((box) => touches(y, box)));
    if (!free.length) return name.remove();
    const y = least(free, (y) => all.filter((place) => touches(y, place)).length);
    taken.push({ x, y, wide });
    Object.assign(name.style, { left: `${x - wide / 2}px`, top: `${y - high / 2}px` });
  });
}

function setUpMap() {
  const map = find("#map svg");
  const tip = find("#tip");
  let current = null;

  // Select the nearest dot, because dots are too small to hit, especially with a finger.
  function point(event) {
    const box = map.getBoundingClientRect();
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    let reach = 24;
    current?.classList.remove("current");
    current = null;
    for (const dot of dots) {
      const distance = Math.hypot(dot.cx.baseVal.value - x, dot.cy.baseVal.value - y);
      if (distance < reach) [reach, current] = [distance, dot];
    }
    tip.hidden = !current;
    if (!current) return;
    const page = pageOf(current);
    current.classList.add("current");
    find("b", tip).textContent = titleOf(page);
    find(".url", tip).textContent = readable(page.url);
    const label = choices[find("#colour").value]?.[1][groupOf(page)];
    find("small", tip).textContent = [siteNames[page.site], label].filter(Boolean).join(" · ");
    const left = Math.min(x - tip.offsetWidth / 2, box.width - tip.offsetWidth);
    tip.style.left = `${Math.max(0, left)}px`;
    tip.style.top = `${y > tip.offsetHeight + 16 ? y - tip.offsetHeight - 16 : y + 20}px`;
  }

  const frame = find("#map .frame");
  frame.addEventListener("pointermove", point);
  frame.addEventListener("pointerdown", point);
  frame.addEventListener("pointerleave", (event) => event.pointerType === "touch" || point(event));

  for (const entry of findAll(".sites details")) {
    highlights(find("summary", entry), (page) => page.site === Number(entry.dataset.site));
  }
  new ResizeObserver(nameSites).observe(frame);
}

if (dots.length) setUpMap();
