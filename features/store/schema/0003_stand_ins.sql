-- The replies that each run took for stand-ins.
CREATE TABLE set_aside (
    run BIGINT NOT NULL,
    key BIGINT NOT NULL,
    url TEXT NOT NULL,
    cause TEXT NOT NULL,
    title TEXT NOT NULL,
    text BYTEA NOT NULL,  -- Zstandard, like `html`
    fetched_at DOUBLE PRECISION NOT NULL,
    text_hash BIGINT NOT NULL,  -- as in page_hashes
    content_type TEXT NOT NULL,
    html BYTEA,  -- only for a URL's latest reply
    depth INTEGER NOT NULL,
    network INTEGER NOT NULL,
    seed BIGINT,  -- its key
    PRIMARY KEY (run, key)
);
CREATE INDEX set_aside_by_key ON set_aside (key);

-- The URLs whose replies the user has accepted as pages.
CREATE TABLE accepted (key SERIAL_KEY, text_hash BIGINT NOT NULL);

-- Items that go to `outbox` once their pages can no longer turn out to be stand-ins.
CREATE TABLE waiting_items (
    id SERIAL_KEY,
    page BIGINT NOT NULL,
    due BIGINT NOT NULL,  -- how many pages the run must have (crawler/frontier/outbox.py)
    item BYTEA NOT NULL,
    classes TEXT NOT NULL
);
CREATE INDEX waiting_items_by_due ON waiting_items (due);
CREATE INDEX waiting_items_by_page ON waiting_items (page);

-- A hash of the pictures and links in the main text.
ALTER TABLE page_hashes ADD COLUMN extras BIGINT NOT NULL DEFAULT 0;
-- Format 2 kept the hashes of pages that it had taken back.
DELETE FROM page_hashes WHERE NOT EXISTS (SELECT 1 FROM pages WHERE pages.key = page_hashes.key);

-- The evidence of format 2 is too little to judge by, so an unfinished run fetches its suspects
-- and probes again. A suspect that waited was counted as a page, unless a probe took its room.
UPDATE runs SET pages = pages
    - (SELECT count(*) FROM quarantine WHERE quarantine.state <= 1)
    + (SELECT count(*) FROM probes WHERE answer IS NULL)
    WHERE state = 'unfinished';
UPDATE hosts SET pages = pages
    - (SELECT count(*) FROM quarantine WHERE host = name AND state <= 1)
    + (SELECT count(*) FROM probes WHERE host = name AND answer IS NULL);
DELETE FROM frontier WHERE key IN (SELECT key FROM probes);
UPDATE frontier SET state = 0 WHERE state = 5;
UPDATE frontier SET released = 0 WHERE released = 1;
UPDATE hosts SET queued = (SELECT count(*) FROM frontier WHERE host = name AND state = 0)
    WHERE name IN (SELECT host FROM quarantine);
DELETE FROM quarantine;
DELETE FROM probes;

-- As in page_hashes.
ALTER TABLE quarantine ADD COLUMN text BIGINT NOT NULL DEFAULT 0;
ALTER TABLE probes ADD COLUMN text BIGINT;
CREATE INDEX quarantine_by_text ON quarantine (text);
CREATE INDEX probes_by_text ON probes (text);
