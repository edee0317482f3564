-- A page's main text, as Zstandard, since extracting it again costs a hundred times as much as
-- reading it. NULL for pages from format 1, until they are fetched or extracted again.
ALTER TABLE bodies ADD COLUMN text BYTEA;
ALTER TABLE reextracted ADD COLUMN text BYTEA;

-- Pages that `remove` erased, and that no crawl may store again. Hashes, so that no URL stays.
CREATE TABLE removed (
    key SERIAL_KEY,
    pattern BIGINT NOT NULL  -- a hash of the regular expression that chose it
);
