-- The inverted index for `search` (features/store/postings.py). All of it can be made again.
CREATE TABLE segments (
    id SERIAL_KEY,
    pages BYTEA NOT NULL  -- JSON in Zstandard: their stamps, their lengths and their languages
);

-- A segment's postings for the terms after those of its previous block, up to `last_term`.
CREATE TABLE posting_blocks (
    segment BIGINT NOT NULL,
    last_term BIGINT NOT NULL,
    postings BYTEA NOT NULL,
    PRIMARY KEY (segment, last_term)
);

-- Tells which versions stood after a run, without reading their rows.
CREATE INDEX versions_by_end ON versions (until_run, since_run, recipe, id, outside)
WHERE outside = 0;
