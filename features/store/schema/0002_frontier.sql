-- A cause's code (features/store/causes.py). Format 1 kept only its text, so older rows get a code
-- where some logic needs one.
ALTER TABLE tallies ADD COLUMN code TEXT NOT NULL DEFAULT '';
UPDATE tallies SET code = 'gone' WHERE cause IN ('HTTP 404', 'HTTP 410');
UPDATE tallies SET code = 'outside' WHERE cause = 'outside the site';
UPDATE tallies SET code = 'not_due' WHERE cause = 'not due';
ALTER TABLE frontier ADD COLUMN code TEXT NOT NULL DEFAULT '';
UPDATE frontier SET code = 'outside' WHERE cause = 'outside the site';
UPDATE frontier SET code = 'too_deep' WHERE cause = 'past max_depth';

-- Where each URL redirected when it was last fetched.
CREATE TABLE redirects (key SERIAL_KEY, target TEXT NOT NULL);
INSERT INTO redirects SELECT key, target FROM frontier WHERE outcome = 'redirect';

-- The names of an item's class and its bases, separated by spaces, for a feed's `item_classes`.
ALTER TABLE outbox ADD COLUMN classes TEXT NOT NULL DEFAULT '';

-- What the CLOSESPIDER settings count, over all workers. Emptied when a run starts or resumes.
CREATE TABLE counters (name TEXT PRIMARY KEY, count BIGINT NOT NULL);
