-- The URL that led here, if that was no page of its own: a redirect, a copy or a noindex page.
ALTER TABLE frontier ADD COLUMN source BIGINT;
-- 1: it redirects for good.
ALTER TABLE frontier ADD COLUMN moved INTEGER NOT NULL DEFAULT 0;
-- 1: cleared of being a stand-in, so its reply is read from `quarantine` and not fetched again.
ALTER TABLE frontier ADD COLUMN released INTEGER NOT NULL DEFAULT 0;

-- How many pages the run had when the host first failed.
ALTER TABLE hosts ADD COLUMN failed_at_page BIGINT;

-- The key of another URL that the page names as its canonical one.
ALTER TABLE versions ADD COLUMN canonical BIGINT;

-- Hashes by which a stored page's copies are known (crawler/web/stand_ins/signs.py).
CREATE TABLE page_hashes (
    key SERIAL_KEY,
    place BIGINT NOT NULL,
    text BIGINT NOT NULL,
    whole BIGINT NOT NULL
);
CREATE INDEX page_hashes_by_text ON page_hashes (text);

-- Replies that may be stand-ins. This and `probes` are emptied when the run ends.
CREATE TABLE quarantine (
    key SERIAL_KEY,
    host TEXT NOT NULL,
    state INTEGER NOT NULL,  -- crawler/frontier/quarantine_table.py
    evidence TEXT NOT NULL,  -- JSON
    reply TEXT NOT NULL,  -- JSON
    body BYTEA NOT NULL  -- Zstandard
);
CREATE INDEX quarantine_by_host ON quarantine (host, state);

-- What hosts answered for URLs that cannot exist.
CREATE TABLE probes (
    key SERIAL_KEY,
    host TEXT NOT NULL,
    answer TEXT,  -- JSON, or NULL until it comes
    found_nothing INTEGER NOT NULL  -- 1: the answer came, and was no page
);
CREATE INDEX probes_by_host ON probes (host);

-- What the URLs of each pattern have given. Only `unindexed` starts afresh in each run.
CREATE TABLE url_patterns (
    key SERIAL_KEY,
    is_useful INTEGER NOT NULL,
    unindexed BIGINT NOT NULL,
    copies BIGINT NOT NULL
);

-- Hosts that lost most of their pages at once, and whose losses were not applied.
CREATE TABLE holds (
    host TEXT PRIMARY KEY,
    run BIGINT NOT NULL,  -- the latest that found it so
    lost BIGINT NOT NULL,
    known BIGINT NOT NULL,
    cause TEXT NOT NULL,  -- the commonest
    gone_since DOUBLE PRECISION  -- NULL if they are behind a wall rather than gone
);
