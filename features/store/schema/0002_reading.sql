-- A page's main text, as Zstandard, since extracting it again costs a hundred times as much as
-- reading it. NULL for pages from format 1, until they are fetched or extracted again.
ALTER TABLE bodies ADD COLUMN text BYTEA;
ALTER TABLE reextracted ADD COLUMN text BYTEA;
