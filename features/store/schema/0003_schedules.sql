-- The latest run that had ended when the attempt began, so that its own run can be found after
-- any crash. NULL if it started no crawl, or is from format 2, whose runs are not delivered again.
ALTER TABLE schedule_history ADD COLUMN after_run BIGINT;

-- The latest of the schedule's runs that reached its export, its Atom feed and its hook.
ALTER TABLE schedules ADD COLUMN export_run BIGINT NOT NULL DEFAULT 0;
ALTER TABLE schedules ADD COLUMN atom_run BIGINT NOT NULL DEFAULT 0;
ALTER TABLE schedules ADD COLUMN hook_run BIGINT NOT NULL DEFAULT 0;
