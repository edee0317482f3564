-- In both tables a row holds from its run until a later row for the same seed or page.

-- Every seed that a run was given, and the other cells of its spreadsheet row.
CREATE TABLE labels (
    seed BIGINT NOT NULL,  -- the key of its URL
    run BIGINT NOT NULL,
    url TEXT NOT NULL,
    labels TEXT NOT NULL,  -- JSON
    PRIMARY KEY (seed, run)
);

-- The seed that each page descends from.
CREATE TABLE origins (
    page BIGINT NOT NULL,
    run BIGINT NOT NULL,
    seed BIGINT NOT NULL,
    PRIMARY KEY (page, run)
);

-- For finding the seed that a URL lies under (crawler/frontier/lineage.py).
ALTER TABLE seeds ADD COLUMN key BIGINT;
ALTER TABLE seeds ADD COLUMN folder BIGINT;
ALTER TABLE seeds ADD COLUMN landing TEXT;
ALTER TABLE seeds ADD COLUMN landing_folder BIGINT;
CREATE INDEX seeds_by_key ON seeds (key);
CREATE INDEX seeds_by_folder ON seeds (folder);
CREATE INDEX seeds_by_landing ON seeds (landing_folder) WHERE landing_folder IS NOT NULL;
