-- What changed, as JSON in Zstandard. NULL for format 1, whose versions are compared when asked.
ALTER TABLE versions ADD COLUMN diff BYTEA;

-- The last run that checked a page which was known already.
ALTER TABLE pages ADD COLUMN checked_run BIGINT;
-- JSON: the places on the page that differed on its latest visits.
ALTER TABLE pages ADD COLUMN streaks TEXT;

-- How each page of the current run differs from its earlier version. Emptied when the run ends.
CREATE TABLE comparisons (
    page SERIAL_KEY,
    version BIGINT NOT NULL,
    host TEXT NOT NULL,
    evidence BYTEA NOT NULL  -- JSON in Zstandard
);

-- What a version was before `run` brought it new noise.
CREATE TABLE patches (
    version BIGINT NOT NULL,
    run BIGINT NOT NULL,
    url TEXT,  -- NULL if it was spelled the same
    fetched_at DOUBLE PRECISION NOT NULL,
    digest BIGINT NOT NULL,
    counts BYTEA,  -- those that differed (features/store/patches.py)
    PRIMARY KEY (version, run)
);

-- Differences that many pages of a host shared.
CREATE TABLE site_changes (
    id SERIAL_KEY,
    run BIGINT NOT NULL,
    host TEXT NOT NULL,
    subject TEXT NOT NULL,
    old TEXT,
    new TEXT,
    pages BIGINT NOT NULL,
    example BIGINT NOT NULL  -- the key of one of them
);
