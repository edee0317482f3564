
// The table of pages. Its four controls are its whole state, so the browser's Back restores it.

const lists = JSON.parse(find("#lists").textContent);
const [search, site, list, order] = ["#search", "#site", "#list", "#order"].map((id) => find(id));
const siteNames = [...site.options].slice(1).map((option) => option.text);
const number = (count) => count.toLocaleString("en");

// Letters that Unicode does not take apart, and signs that keyboards lack.
const PLAIN = { ß: "ss", ς: "σ", ı: "i", ø: "o", ł: "l", đ: "d", æ: "ae", œ: "oe", "–": "-", "—": "-", "‐": "-" };
const UNPLAIN = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");
const IGNORED = /[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u00ad\u200b-\u200d'"‘’ʼ“”„«»]/g;

function fold(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(IGNORED, "");
  return bare.replace(UNPLAIN, (letter) => PLAIN[letter]).normalize("NFC");
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function linkTo(url) {
  const link = element("a", "url", readable(url));
  if (/^https?:/.test(url)) link.href = url;
  return link;
}

function passage(pieces, side, tag) {
  if (!pieces) return "";
  const marked = pieces.map((piece, place) => (place % 2 ? element(tag, "", piece) : piece));
  return Object.assign(element("p", side, ...marked), { dir: "auto" });
}

function details({ diff = [], from, more, note }) {
  const parts = diff.map(([before, after]) => [passage(before, "before", "del"), passage(after, "after", "ins")]);
  if (from) parts.push(from.length ? ["Linked from", ...from.map(linkTo)] : ["No stored page links to it."]);
  if (more) parts.at(-1).push(`and ${number(more)} more`);
  if (note) parts.push([note]);
  return parts.map((part) => element("div", "said", ...part));
}

function rowOf(page) {
  const row = find("#pages template").content.firstElementChild.cloneNode(true);
  if (page.site !== null) find(".dot", row).classList.add(`site${Math.min(page.site, 10)}`);
  find("b", row).textContent = titleOf(page);
  row.cells[0].append(linkTo(page.url), ...details(page.said ?? {}));
  row.cells[1].textContent = siteNames[page.site];
  row.cells[2].textContent = page.language;
  row.cells[3].textContent = page.relevance?.toFixed(2);
  return row;
}

function pagesIn(key) {
  if (!key) return pages;
  const own = lists[key].entries.map(([page, said]) =>
    Array.isArray(page) ? { url: page[0], title: page[1], site: page[2], said } : { ...pages[page], said },
  );
  return own.concat(lists[key].parts.flatMap(pagesIn));
}

// Pages that lack the value come last in either direction.
function sorted(unsorted, field, sign) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  const lacks = (page) => (page[field] ?? "") === "";
  const difference = (a, b) => (typeof a === "string" ? compare(a, b) : a - b);
  const having = unsorted.filter((page) => !lacks(page));
  return having.sort((a, b) => sign * difference(a[field], b[field])).concat(unsorted.filter(lacks));
}

function shortfall(held) {
  const chosen = lists[list.value];
  if (!chosen || held >= chosen.total) return "";
  const rest = chosen.command ? `“sitevec ${chosen.command}” lists them all` : "of earlier runs the store keeps an example for each cause";
  return ` The report holds ${number(held)} of the ${number(chosen.total)}; ${rest}.`;
}

function setUpTable() {
  const [body, more, headers] = [find("#pages tbody"), find("#more"), document.querySelectorAll("#pages th")];
  let [candidates, matches] = [[], []];

  function show(count) {
    body.append(...matches.slice(body.rows.length, body.rows.length + count).map(rowOf));
    more.hidden = body.rows.length === matches.length;
    const found = matches.length ? `Showing ${number(body.rows.length)} of ${number(matches.length)}.` : "No page matches.";
    find("#found").textContent = found + shortfall(candidates.length);
  }

  function filter() {
    const words = fold(search.value).split(/\s+/).filter(Boolean);
    const textOf = (page) => (page.text ??= fold(`${page.title} ${page.url} ${readable(page.url)}`));
    const isOnSite = (page) => !site.value || page.site === Number(site.value);
    matches = candidates.filter((page) => isOnSite(page) && words.every((word) => textOf(page).includes(word)));
    body.replaceChildren();
    show(25);
  }

  function arrange() {
    const [field, reversed] = [order.value.replace("-", ""), order.value.startsWith("-")];
    candidates = sorted(pagesIn(list.value), field, reversed ? -1 : 1);
    for (const header of headers) {
      header.ariaSort = header.dataset.field !== field ? null : reversed ? "descending" : "ascending";
    }
    filter();
  }

  for (const control of [search, site]) control.addEventListener("input", filter);
  for (const control of [list, order]) control.addEventListener("input", arrange);
  more.addEventListener("click", () => show(200));
  for (const header of headers) {
    const { field } = header.dataset;
    const [first, second] = field === "relevance" ? [`-${field}`, field] : [field, `-${field}`];
    header.addEventListener("click", () => {
      order.value = order.value === first ? second : first;
      arrange();
    });
  }
  for (const opener of document.querySelectorAll(".opens")) {
    opener.addEventListener("click", () => {
      [search.value, site.value, list.value] = ["", opener.dataset.site ?? "", opener.dataset.list ?? ""];
      arrange();
      find("#pages").scrollIntoView();
      list.focus({ preventScroll: true });
    });
  }
  // After Back, the browser fills the controls in again once this script has run, with no event.
  const state = () => [search, site, list, order].map((control) => control.value).join();
  const atFirst = state();
  window.addEventListener("pageshow", () => setTimeout(() => state() === atFirst || arrange()));
  arrange();
}

setUpTable();
