// Crawled text enters the page through textContent alone.
"use strict";

const find = (selector, within = document) => within.querySelector(selector);
const pages = JSON.parse(find("#table").textContent).map(
  ([url, title, language, relevance, site]) => ({ url, title, language, relevance, site }),
);
const titleOf = (page) => page.title || "(no title)";

function readable(url) {
  const address = url.replace(/^https?:\/\//, "");
  try {
    return decodeURI(address).replace(/\p{C}/gu, "\ufffd");
  } catch {
    return address;
  }
}

function setUpMap() {
  const map = find("#map svg");
  const tip = find("#tip");
  const dots = [...map.children];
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
    const page = pages[current.dataset.line];
    current.classList.add("current");
    find("b", tip).textContent = titleOf(page);
    find(".url", tip).textContent = readable(page.url);
    const left = Math.min(x - tip.offsetWidth / 2, box.width - tip.offsetWidth);
    tip.style.left = `${Math.max(0, left)}px`;
    tip.style.top = `${y > 80 ? y - tip.offsetHeight - 16 : y + 20}px`;
  }

  const frame = find("#map .frame");
  frame.addEventListener("pointermove", point);
  frame.addEventListener("pointerdown", point);
  frame.addEventListener("pointerleave", (event) => event.pointerType === "touch" || point(event));

  function highlight(site) {
    for (const dot of dots) dot.classList.toggle("faded", !!site && !dot.classList.contains(site));
  }

  for (const entry of document.querySelectorAll(".sites details")) {
    const summary = find("summary", entry);
    summary.addEventListener("pointerenter", () => highlight(entry.className));
    summary.addEventListener("focus", () => highlight(entry.className));
    summary.addEventListener("pointerleave", () => highlight(null));
    summary.addEventListener("blur", () => highlight(null));
  }
}

function setUpTable() {
  const [body, search, more] = [find("#pages tbody"), find("#search"), find("#more")];
  const fold = (text) => text.normalize("NFKC").toLowerCase();
  let matches = [];

  function rowOf(page) {
    const row = find("#pages template").content.firstElementChild.cloneNode(true);
    find(".dot", row).classList.add(`site${page.site}`);
    find("b", row).textContent = titleOf(page);
    find("a", row).textContent = readable(page.url);
    if (/^https?:/.test(page.url)) find("a", row).href = page.url;
    row.cells[1].textContent = page.language;
    row.cells[2].textContent = page.relevance?.toFixed(2);
    return row;
  }

  function show(count) {
    body.append(...matches.slice(body.rows.length, body.rows.length + count).map(rowOf));
    more.hidden = body.rows.length === matches.length;
    const [shown, found] = [body.rows.length, matches.length].map((n) => n.toLocaleString("en"));
    find("#found").textContent = matches.length ? `Showing ${shown} of ${found}.` : "No page matches.";
  }

  function filter() {
    const words = fold(search.value).split(/\s+/).filter(Boolean);
    const textOf = (page) => (page.text ??= fold(`${page.title} ${page.url} ${readable(page.url)}`));
    matches = pages.filter((page) => words.every((word) => textOf(page).includes(word)));
    body.replaceChildren();
    show(25);
  }

  search.addEventListener("input", filter);
  more.addEventListener("click", () => show(200));
  filter();
}

setUpMap();
setUpTable();
