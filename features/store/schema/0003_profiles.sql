-- Under max_pages_per_seed, the URLs that each seed's pages are chosen from.
CREATE TABLE prospects (
    key SERIAL_KEY,
    seed BIGINT NOT NULL,  -- its key
    subject BIGINT NOT NULL,  -- a hash (crawler/web/profile.py)
    score DOUBLE PRECISION NOT NULL,
    relevance DOUBLE PRECISION NOT NULL,  -- as a topic expects it; else 0
    was_chosen INTEGER NOT NULL DEFAULT 0  -- 1: by an earlier run, so it is asked for first
);
CREATE INDEX prospects_by_seed ON prospects (seed);
