-- The lines of the lists that runs were given. Runs in a row with the same list share its rows.
CREATE TABLE seed_lines (
    list BIGINT NOT NULL,  -- the first run that had it
    place INTEGER NOT NULL,
    line INTEGER NOT NULL,  -- A cell with several addresses has a row for each.
    cell TEXT NOT NULL,  -- as typed, without a login
    seed TEXT,  -- NULL if the cell is no address
    key BIGINT,  -- the seed's
    has_twins INTEGER NOT NULL,  -- 1: its other spellings are tried if it does not answer
    labels TEXT NOT NULL,  -- JSON
    PRIMARY KEY (list, place)
);
CREATE INDEX seed_lines_by_key ON seed_lines (key);
ALTER TABLE runs ADD COLUMN list BIGINT;

-- Earlier formats kept the seeds of the latest run, without their lines.
UPDATE runs SET list = id WHERE id = (SELECT max(id) FROM runs) AND spider = 'site';
INSERT INTO seed_lines
SELECT runs.id, seeds.id, seeds.id + 1, url, url, key, 0, coalesce(
    (SELECT labels FROM labels WHERE seed = seeds.key ORDER BY run DESC LIMIT 1), '{}')
FROM runs, seeds WHERE list IS NOT NULL;

-- The earlier seed that has turned out to redirect to the same site, and takes this one's pages.
ALTER TABLE seeds ADD COLUMN heir INTEGER;

-- A number for each landing, so that a worker reads only those that are new to it.
ALTER TABLE landings RENAME TO unnumbered_landings;
CREATE TABLE landings (id SERIAL_KEY, url TEXT NOT NULL);
INSERT INTO landings (url) SELECT url FROM unnumbered_landings;
DROP TABLE unnumbered_landings;

-- In a long list, many hosts have a stand-in or a loss to weigh against their own pages.
CREATE INDEX frontier_pages ON frontier (host) WHERE outcome = 'page';

-- The last run that downloaded or confirmed a page (features/store/sightings.py).
ALTER TABLE pages ADD COLUMN seen_run BIGINT NOT NULL DEFAULT 0;

-- The runs from `since_run` to before `until_run` did not see the page. `seen_run` was the last.
CREATE TABLE absences (
    page BIGINT NOT NULL,
    since_run BIGINT NOT NULL,
    until_run BIGINT,
    seen_run BIGINT NOT NULL,
    PRIMARY KEY (page, since_run)
);

-- When each run that used the web began. `forget` leaves these, which pages' dates depend on.
CREATE TABLE run_starts (run BIGINT PRIMARY KEY, started_at DOUBLE PRECISION NOT NULL);
INSERT INTO run_starts SELECT id, started_at FROM runs WHERE spider <> 'archive';
