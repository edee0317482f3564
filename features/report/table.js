// Tables that search, filter and sort, and the history entry that holds what the reader has chosen.

const number = (count) => count.toLocaleString("en");

// Letters that Unicode does not take apart, and signs that keyboards lack.
const PLAIN = { ß: "ss", ς: "σ", ı: "i", ø: "o", ł: "l", đ: "d", æ: "ae", œ: "oe", "–": "-", "—": "-", "‐": "-" };
const UNPLAIN = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");
const IGNORED = /[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u00ad\u200b-\u200d'"‘’ʼ“”„«»]/g;

function fold(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(IGNORED, "");
  return bare.replace(UNPLAIN, (letter) => PLAIN[letter]).normalize("NFC");
}

// Items that lack the value come last in either direction.
function sorted(items, valueOf, sign) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  const lacks = (item) => (valueOf(item) ?? "") === "";
  const difference = (a, b) => (typeof a === "string" ? compare(a, b) : a - b);
  const having = items.filter((item) => !lacks(item));
  return having.sort((a, b) => sign * difference(valueOf(a), valueOf(b))).concat(items.filter(lacks));
}

// A subclass says which items there are, which of them pass its filters, and how one is shown.
class Table {
  constructor(section, firstRows) {
    Object.assign(this, { section, firstRows, matches: [], body: find("tbody", section) });
    [this.search, this.order, this.label] = ["input", ".order", ".by-label"].map((each) => find(each, section));
    this.more = find(".show-more", section);
    this.more.addEventListener("click", () => this.show(this.body.rows.length + 200));
    section.addEventListener("input", () => this.update());
    for (const header of findAll("th", section)) {
      const { field } = header.dataset;
      const [first, second] = header.matches(".relevance") ? [`-${field}`, field] : [field, `-${field}`];
      header.addEventListener("click", () => {
        this.order.value = this.order.value === first ? second : first;
        this.order.dispatchEvent(new Event("input", { bubbles: true }));
      });
    }
  }

  value(item, field) {
    return item[field];
  }

  shortfall() {
    return "";
  }

  update(rows = this.firstRows) {
    const [field, reversed] = [this.order.value.replace("-", ""), this.order.value.startsWith("-")];
    const items = this.items();
    // Sorting is the slow step, so it is not repeated for each letter typed.
    if (items !== this.unsorted || this.order.value !== this.sortedBy) {
      [this.unsorted, this.sortedBy] = [items, this.order.value];
      this.sorted = sorted(items, (item) => this.value(item, field), reversed ? -1 : 1);
    }
    for (const header of findAll("th", this.section)) {
      header.ariaSort = header.dataset.field !== field ? null : reversed ? "descending" : "ascending";
    }
    const words = fold(this.search.value).split(/\s+/).filter(Boolean);
    const hasWords = (item) => words.every((word) => (item.text ??= fold(this.textOf(item))).includes(word));
    const [heading, value] = this.label.value.split(":").map(Number);
    const hasLabel = this.label.value ? (item) => item.labels?.[heading] === value : () => true;
    this.matches = this.sorted.filter(this.test()).filter(hasLabel).filter(hasWords);
    this.body.replaceChildren();
    this.show(rows);
  }

  show(rows) {
    const template = find("template", this.section).content.firstElementChild;
    for (const item of this.matches.slice(this.body.rows.length, rows)) {
      this.fill(this.body.appendChild(template.cloneNode(true)), item);
    }
    const [shown, all] = [this.body.rows.length, this.matches.length];
    this.more.hidden = shown === all;
    const found = all ? `Showing ${number(shown)} of ${number(all)}.` : "Nothing matches.";
    find("[role=status]", this.section).textContent = found + this.shortfall();
  }
}

// The history entry holds the controls' values, the rows shown, the open folds and the scroll
// position. The browser's own restoring is off: it goes astray among rows that a script has made.
const tables = [];
const controls = findAll("input, select");

function currentState() {
  return {
    values: Object.fromEntries(controls.map((control) => [control.id, control.value])),
    rows: tables.map((table) => table.body.rows.length),
    open: findAll("details[open]").map((each) => each.id),
    scroll: scrollY,
  };
}

function remember() {
  history.replaceState(currentState(), "");
}

function restore({ values, rows, open, scroll }) {
  for (const control of controls) {
    control.value = values[control.id] ?? "";
    // The report may have been written anew since, without that option.
    if (control.selectedIndex < 0) control.selectedIndex = 0;
  }
  colourMap();
  tables.forEach((table, place) => table.update(Math.max(rows[place] ?? 0, table.firstRows)));
  for (const each of findAll("details")) each.open = open.includes(each.id);
  scrollTo(0, scroll);
}

// A click on a count is a step that Back undoes. Its data attributes set the table's filters.
function openList({ outcome, site = "", list = "", label = "" }) {
  const table = outcome ? tables[1] : tables[0];
  const values = outcome ? { outcome } : { site, list, label };
  history.pushState(null, "");
  for (const control of findAll("input, select:not(.order)", table.section)) control.value = values[control.id] ?? "";
  table.update();
  table.section.scrollIntoView();
  find(outcome ? "#outcome" : "#list").focus({ preventScroll: true });
  remember();
}

function start(...all) {
  tables.push(...all);
  let resting;
  history.scrollRestoration = "manual";
  window.addEventListener("scroll", () => {
    clearTimeout(resting);
    resting = setTimeout(remember, 200);
  });
  restore(history.state ?? currentState());
  window.addEventListener("popstate", ({ state }) => state && restore(state));
  document.addEventListener("input", remember);
  document.addEventListener("toggle", remember, { capture: true });
  document.addEventListener("click", ({ target }) => {
    remember();
    const opener = target.closest(".opens");
    if (opener) openList(opener.dataset);
  });
}
