// The table of pages and the table of seeds: what each holds, and how a row is shown.

const lists = data("#lists");
const PASSAGES = 5;
const REFERRERS = 10;
const TEXT_LENGTH = 400;

// A page in the table is given by its line.
function linkTo(target) {
  const url = pages[target]?.url ?? target;
  const link = element("a", "url", readable(url));
  if (/^https?:/.test(url)) link.href = url;
  return link;
}

function passage(pieces, side, tag) {
  if (!pieces) return "";
  const marked = pieces.map((piece, place) => (place % 2 ? element(tag, "", piece) : piece));
  return Object.assign(element("p", side, ...marked), { dir: "auto" });
}

function foldOf(id, summary, parts) {
  return Object.assign(element("details", "more", element("summary", "", summary), ...parts), { id });
}

// The first parts, then the others in a fold, which also tells where to find those that are `lacking`.
function folded(parts, first, id, lacking, command) {
  const rest = parts.slice(first);
  const count = rest.length + lacking;
  if (lacking) rest.push(element("p", "", `“sitevec ${command}” lists the other ${number(lacking)}.`));
  return count ? [...parts.slice(0, first), foldOf(id, `and ${number(count)} more`, rest)] : parts;
}

function remarks({ diff, from, more, note, text, original }, id, command) {
  const said = (...parts) => element("div", "said", ...parts);
  const parts = note ? [said(note)] : [];
  if (text) {
    const quote = (part) => Object.assign(element("p", "quote", part), { dir: "auto" });
    parts[0].append(quote(text.slice(0, TEXT_LENGTH)));
    if (text.length > TEXT_LENGTH) parts[0].append(foldOf(id, "more", [quote(text.slice(TEXT_LENGTH))]));
  }
  if (diff) {
    const pairs = diff.map(([before, after]) => said(passage(before, "before", "del"), passage(after, "after", "ins")));
    parts.push(...folded(pairs, PASSAGES, id, more, `${command} --json`));
  }
  if (from?.length) parts.push(said("Linked from", ...folded(from.map(linkTo), REFERRERS, id, more, `${command} --json`)));
  else if (from) parts.push(said("No stored page links to it."));
  if (original !== undefined) parts.push(said("A copy of", linkTo(original)));
  return parts;
}

function pagesIn(key) {
  const { entries, parts, command } = lists[key];
  const own = entries.map(([page, said]) => ({
    ...(Array.isArray(page) ? { url: page[0], title: page[1], site: page[2] } : pages[page]),
    said,
    command,
  }));
  return parts.flatMap(pagesIn).concat(own);
}

class PageTable extends Table {
  site = find("#site");
  list = find("#list");

  items() {
    return this.list.value ? (lists[this.list.value].pages ??= pagesIn(this.list.value)) : pages;
  }

  test() {
    const site = Number(this.site.value);
    return this.site.value ? (page) => page.site === site : () => true;
  }

  // Sites may share a name, and their pages should not be mixed.
  value(page, field) {
    if (field !== "site" || page.site === null) return page[field];
    return `${siteNames[page.site]}\t${page.site}`;
  }

  textOf(page) {
    return `${page.title} ${page.url} ${readable(page.url)}`;
  }

  fill(row, page) {
    paint(find(".dot", row), groupOf(page));
    find("b", row).textContent = titleOf(page);
    row.cells[0].append(linkTo(page.url), ...remarks(page.said ?? {}, `more ${page.url}`, page.command));
    row.cells[1].textContent = siteNames[page.site];
    row.cells[2].textContent = page.language;
    row.cells[3].textContent = page.relevance?.toFixed(2);
  }

  shortfall() {
    const [chosen, held] = [lists[this.list.value], this.unsorted.length];
    if (!chosen || held >= chosen.total) return "";
    const rest = chosen.command ? `“sitevec ${chosen.command}” lists them all` : "of this run the store keeps an example for each cause";
    return ` The report holds ${number(held)} of the ${number(chosen.total)}; ${rest}.`;
  }
}

class SeedTable extends Table {
  outcome = find("#outcome");
  seeds = data("#seed-rows").map(([line, cell, url, outcome, cause, pages, seen, labels, texts]) => (
    { line, cell, url, outcome, cause, pages, seen, labels, texts }
  ));

  items() {
    return this.seeds;
  }

  test() {
    const outcome = this.outcome.value;
    return (seed) => !outcome || seed.outcome === outcome;
  }

  textOf({ cell, url, cause, labels, texts }) {
    return [cell, url, cause, ...texts, ...labels.map((value, heading) => choices[heading][1][value])].join(" ");
  }

  fill(row, seed) {
    const [line, name, outcome, count, seen] = row.cells;
    const chips = [
      ...seed.texts.map((text, heading) => text && Object.assign(element("bdi", "chip", text), { title: free[heading] })),
      ...seed.labels.map((value, heading) => value !== null && chip("span", heading, value)),
    ].filter(Boolean);
    row.classList.toggle("dead", ["failed", "invalid"].includes(seed.outcome));
    line.textContent = seed.line;
    // Where it led is told only if that is not what was typed.
    const bare = (url) => readable(url).replace(/\/$/, "");
    const isAsTyped = seed.url && bare(seed.url) === bare(seed.cell);
    const typed = isAsTyped ? Object.assign(linkTo(seed.url), { className: "", textContent: seed.cell }) : seed.cell;
    find("b", name).append(typed || "(empty)");
    if (seed.url && !isAsTyped) name.append(linkTo(seed.url));
    if (chips.length) name.append(element("div", "chips", ...chips));
    outcome.append(element("span", `outcome ${seed.outcome}`, seed.outcome.replace("_", " ")));
    if (seed.cause) outcome.append(" ", element("bdi", "cause", seed.cause));
    count.textContent = seed.pages ? number(seed.pages) : "";
    seen.textContent = seed.seen;
  }
}

for (const select of findAll(".by-label")) {
  choices.forEach(([name, values], heading) => {
    const options = values.map((text, value) => new Option(text, `${heading}:${value}`));
    const inOrder = sorted(options, (option) => option.text, 1);
    select.append(Object.assign(element("optgroup", "", ...inOrder), { label: name }));
  });
}

find("#colour")?.addEventListener("input", () => restore(currentState()));
start(new PageTable(find("#pages"), 25), ...findAll("#seeds").map((section) => new SeedTable(section, 10)));
