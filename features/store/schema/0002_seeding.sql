-- 0 while a run's first URLs are being queued, which takes several transactions.
ALTER TABLE runs ADD COLUMN seeded INTEGER NOT NULL DEFAULT 1;

-- What the scan of an archive has found so far. Emptied once that is all in the frontier.
CREATE TABLE scanned (
    id SERIAL_KEY,
    source BIGINT NOT NULL,  -- a hash of the files' names, sizes and times
    capture TEXT NOT NULL  -- JSON
);
