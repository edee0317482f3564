// The map, and what the table shares with it. Crawled text enters the page only as text nodes.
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
    const isOther = (dot) => site !== null && pages[dot.dataset.line].site !== Number(site);
    for (const dot of dots) dot.classList.toggle("faded", isOther(dot));
  }

  for (const entry of document.querySelectorAll(".sites details")) {
    const summary = find("summary", entry);
    summary.addEventListener("pointerenter", () => highlight(entry.dataset.site));
    summary.addEventListener("focus", () => highlight(entry.dataset.site));
    summary.addEventListener("pointerleave", () => highlight(null));
    summary.addEventListener("blur", () => highlight(null));
  }
}

setUpMap();
