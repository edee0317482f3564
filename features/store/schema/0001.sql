-- Format 1. Times are seconds since the epoch; a `key` is a 64-bit hash (features/urls.py).

CREATE TABLE recipes (
    id BIGINT PRIMARY KEY,  -- the highest is the store's recipe
    settings TEXT NOT NULL
);

CREATE TABLE runs (
    id BIGINT PRIMARY KEY,
    spider TEXT NOT NULL,
    identity BIGINT NOT NULL,  -- an unfinished run resumes when this matches
    arguments TEXT NOT NULL,  -- JSON
    settings TEXT NOT NULL,  -- JSON, for workers that join; no secrets
    owner TEXT NOT NULL,
    state TEXT NOT NULL,
    started_at DOUBLE PRECISION NOT NULL,
    finished_at DOUBLE PRECISION,
    swept INTEGER NOT NULL DEFAULT 0,  -- whether known pages that nothing linked to are queued
    pages BIGINT NOT NULL DEFAULT 0,
    relevance DOUBLE PRECISION NOT NULL DEFAULT 0,  -- the sum over its pages
    terms BIGINT,  -- the size of the vocabulary when it ended
    shells BIGINT NOT NULL DEFAULT 0  -- pages that look like empty script shells
);

-- How the URLs of each run ended.
CREATE TABLE tallies (
    run BIGINT NOT NULL,
    outcome TEXT NOT NULL,
    cause TEXT NOT NULL,
    urls BIGINT NOT NULL,
    example TEXT NOT NULL,
    PRIMARY KEY (run, outcome, cause)
);

-- The vocabulary. Ids start at 0, have no gaps and never change.
CREATE TABLE terms (
    id SERIAL_KEY,
    key BIGINT NOT NULL UNIQUE,
    grp TEXT NOT NULL,
    term TEXT NOT NULL
);

-- A page, and what is needed to check it again.
CREATE TABLE pages (
    key SERIAL_KEY,
    version BIGINT NOT NULL,
    etag TEXT,
    modified TEXT,
    depth INTEGER NOT NULL,
    network INTEGER NOT NULL,  -- the kind of address that served it
    feeds TEXT NOT NULL,  -- the URLs of those that it announces, separated by spaces
    first_at DOUBLE PRECISION NOT NULL,
    checked_at DOUBLE PRECISION NOT NULL,
    checks INTEGER NOT NULL DEFAULT 0,  -- since the first download
    changes INTEGER NOT NULL DEFAULT 0
);

-- A page as it stood from `since_run` to before `until_run`.
CREATE TABLE versions (
    id SERIAL_KEY,
    page BIGINT NOT NULL,
    since_run BIGINT NOT NULL,
    until_run BIGINT,
    change TEXT,  -- 'added', 'changed', or NULL when only the noise changed
    url TEXT NOT NULL,
    title TEXT NOT NULL,
    language TEXT,
    fetched_at DOUBLE PRECISION NOT NULL,
    digest BIGINT NOT NULL,  -- of the bytes, to tell exact copies
    gist BIGINT NOT NULL,  -- of title, main text and links, to tell real changes
    outside INTEGER NOT NULL,  -- 1: not part of the seed's site, so not exported
    kept_length BIGINT NOT NULL,
    stripped_length BIGINT NOT NULL,
    recipe BIGINT NOT NULL,
    body BIGINT NOT NULL,
    vector BYTEA NOT NULL
);
CREATE INDEX versions_by_page ON versions (page, since_run);

-- Versions that differ only in noise share one body, the latest. Both blobs are Zstandard.
CREATE TABLE bodies (
    id SERIAL_KEY,
    content_type TEXT NOT NULL,
    links BYTEA NOT NULL,
    html BYTEA
);

-- The relevance that each focused run gave its pages, in the order in which they came.
CREATE TABLE ratings (
    id SERIAL_KEY,
    run BIGINT NOT NULL,
    topic BIGINT NOT NULL,  -- a hash of its words
    page BIGINT NOT NULL,
    relevance DOUBLE PRECISION NOT NULL
);
CREATE INDEX ratings_by_page ON ratings (page, id);

-- Vectors under a new recipe wait here until all are made, so that two recipes never mix.
CREATE TABLE reextracted (
    version SERIAL_KEY,
    settings BIGINT NOT NULL,
    title TEXT NOT NULL,
    language TEXT,
    gist BIGINT NOT NULL,
    kept_length BIGINT NOT NULL,
    stripped_length BIGINT NOT NULL,
    vector BYTEA NOT NULL
);

CREATE TABLE schedules (
    name TEXT PRIMARY KEY,
    definition TEXT NOT NULL,  -- JSON
    due_at DOUBLE PRECISION NOT NULL
);

CREATE TABLE schedule_history (
    id SERIAL_KEY,
    name TEXT NOT NULL,
    started_at DOUBLE PRECISION NOT NULL,
    finished_at DOUBLE PRECISION,
    result TEXT,
    detail TEXT
);

-- A host's turn and manners. Only a `ready_at` in the future outlives a run.
CREATE TABLE hosts (
    name TEXT PRIMARY KEY,
    ready_at DOUBLE PRECISION NOT NULL DEFAULT 0,
    delay DOUBLE PRECISION,  -- its Crawl-delay; NULL until robots.txt is read
    failures INTEGER NOT NULL DEFAULT 0,  -- rounds in a row
    given_up TEXT,  -- the cause
    queued BIGINT NOT NULL DEFAULT 0,
    pages BIGINT NOT NULL DEFAULT 0,
    turn BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX hosts_by_turn ON hosts (turn, name) WHERE queued > 0;

-- The tables from here on belong to the latest run, and are emptied when a new one starts.

CREATE TABLE frontier (
    id SERIAL_KEY,
    key BIGINT NOT NULL UNIQUE,
    url TEXT NOT NULL,
    host TEXT NOT NULL,
    state INTEGER NOT NULL,  -- 0 queued, 1 leased, 2 waiting for a retry, 3 done, 4 shelved
    rank DOUBLE PRECISION NOT NULL,  -- the lowest goes first
    depth INTEGER NOT NULL,
    seed INTEGER NOT NULL,
    network INTEGER NOT NULL,  -- the kind of address that the page which named it came from
    listing INTEGER NOT NULL DEFAULT 0,  -- 1: known to be a sitemap or feed
    hops INTEGER NOT NULL DEFAULT 0,  -- redirects that led here
    tries INTEGER NOT NULL DEFAULT 0,
    suspect INTEGER NOT NULL DEFAULT 0,  -- 1: a worker died while it held this URL
    crashes INTEGER NOT NULL DEFAULT 0,  -- deaths while extracting it
    worker BIGINT,
    slots INTEGER,  -- how many of the host's connections that worker may use
    due_at DOUBLE PRECISION,  -- when it was leased, or may be tried again
    outcome TEXT,
    cause TEXT,
    target TEXT  -- where it redirects, or where an archive holds it
);
CREATE INDEX frontier_by_host ON frontier (host, rank, id) WHERE state = 0;
CREATE INDEX frontier_by_rank ON frontier (rank, id) WHERE state = 0;
CREATE INDEX frontier_leased ON frontier (worker) WHERE state = 1;
CREATE INDEX frontier_waiting ON frontier (due_at) WHERE state = 2;

CREATE TABLE seeds (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL,
    found BIGINT NOT NULL DEFAULT 0  -- URLs queued from it: seeds take turns by this count
);

-- Where seeds redirect, which widens the scope.
CREATE TABLE landings (url TEXT NOT NULL);

CREATE TABLE robots (
    origin TEXT PRIMARY KEY,
    body BYTEA,  -- NULL while it cannot be read
    fetched_at DOUBLE PRECISION NOT NULL,
    failures INTEGER NOT NULL,
    cause TEXT  -- set once no more tries are made
);

CREATE TABLE workers (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    seen_at DOUBLE PRECISION NOT NULL
);

-- Evidence of traps: the contents seen under each URL pattern, and how often they repeated.
CREATE TABLE echoes (key SERIAL_KEY, repeats INTEGER NOT NULL);

-- scope=site: the pages judged inside, each with the seed that it descends from, and its sketch.
CREATE TABLE site_members (
    id SERIAL_KEY,
    key BIGINT NOT NULL UNIQUE,
    site BIGINT NOT NULL,
    home BIGINT NOT NULL,
    terms BYTEA NOT NULL,
    links BYTEA NOT NULL,
    far_links BYTEA NOT NULL
);
CREATE INDEX site_members_by_site ON site_members (site, id);
CREATE INDEX site_members_by_home ON site_members (home, id);

-- scope=site: the first member that linked to each URL.
CREATE TABLE site_links (key SERIAL_KEY, referrer BIGINT NOT NULL, site BIGINT NOT NULL);

-- Items that are not yet written to the feeds.
CREATE TABLE outbox (id SERIAL_KEY, item BYTEA NOT NULL);

-- What a focused crawl has learned from its first relevant pages, which are pinned, and its latest.
CREATE TABLE topic_lessons (id SERIAL_KEY, pinned INTEGER NOT NULL, lesson BYTEA NOT NULL);

-- The evidence about each URL that a focused crawl has seen a link to.
CREATE TABLE topic_leads (key SERIAL_KEY, lead BYTEA NOT NULL);
