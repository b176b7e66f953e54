-- The options of a job's rule as JSON, if it has any, and who the node's owner is told asked for it.
ALTER TABLE jobs ADD COLUMN options TEXT;
ALTER TABLE jobs ADD COLUMN asker TEXT;
