-- With these, the dashboard's charts are read from indexes alone.
CREATE INDEX requests_filed ON requests (created_at, id);
DROP INDEX requests_created;
CREATE INDEX timeline_decisions ON timeline (request_id, created_at, kind)
    WHERE kind IN ('approved', 'declined', 'changes_requested');

-- PostgreSQL cannot seek a path behind a column that only the index's own condition fixes.
CREATE INDEX notifications_unread ON notifications (user_id, path, read_at) WHERE read_at IS NULL;
DROP INDEX notifications_unread_path;
