-- What lets workers commit side by side under max_depth and a topic.

-- A shorter way to a URL whose row was leased or being changed. A later commit applies it.
CREATE TABLE shortcuts (id SERIAL_KEY, key BIGINT NOT NULL, depth INTEGER NOT NULL);

-- Each worker keeps its own share of the evidence about a URL, so that none waits for another.
ALTER TABLE topic_leads RENAME TO old_leads;
CREATE TABLE topic_leads (
    key BIGINT NOT NULL,
    share BIGINT NOT NULL,
    lead BYTEA NOT NULL,
    PRIMARY KEY (key, share)
);
INSERT INTO topic_leads SELECT key, 0, lead FROM old_leads;
DROP TABLE old_leads;

-- The store now numbers these, and on PostgreSQL the old table's sequence has never been used.
ALTER TABLE topic_lessons RENAME TO old_lessons;
CREATE TABLE topic_lessons (id SERIAL_KEY, pinned INTEGER NOT NULL, lesson BYTEA NOT NULL);
INSERT INTO topic_lessons (pinned, lesson) SELECT pinned, lesson FROM old_lessons ORDER BY id;
DROP TABLE old_lessons;
