-- Every download whose text or links differ is a version, with a body of its own. The `vector`,
-- `links`, `html` and `text` of a version that was replaced may be deltas (features/store/history.py).
-- Format 2's `patches` become such versions, and that table is then dropped.

-- A difference is no longer muted for coming on every visit.
ALTER TABLE pages DROP COLUMN streaks;

CREATE INDEX site_changes_by_run ON site_changes (run);
