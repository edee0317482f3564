-- Of the page's latest download, with its headers and the settings under which it was read
-- (features/changes/checksums.py). NULL if the next download must be read in any case.
ALTER TABLE pages ADD COLUMN checksum BIGINT;
ALTER TABLE pages ADD COLUMN masked_checksum BIGINT;

-- The part of the Link header that is read.
ALTER TABLE bodies ADD COLUMN link_header TEXT NOT NULL DEFAULT '';
