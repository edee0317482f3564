-- Of the page's latest download, with its headers and the settings under which it was read
-- (features/changes/checksums.py). NULL if the next download must be read in any case.
ALTER TABLE pages ADD COLUMN checksum BIGINT;
ALTER TABLE pages ADD COLUMN masked_checksum BIGINT;

-- The part of the Link header that is read.
ALTER TABLE bodies ADD COLUMN link_header TEXT NOT NULL DEFAULT '';

-- Earlier formats kept validators for a page whose links a header forbade, so 304s hid the header's
-- removal. An empty list of links takes 9 bytes.
UPDATE pages SET etag = NULL, modified = NULL WHERE version IN (
    SELECT versions.id FROM versions JOIN bodies ON bodies.id = body WHERE length(links) <= 9
);
