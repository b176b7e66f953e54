-- The SQLite migration of the same number explains the columns.

ALTER TABLE conversations ADD COLUMN marks BIGINT NOT NULL DEFAULT 0;
ALTER TABLE memories ADD COLUMN marks BIGINT NOT NULL DEFAULT 0;
ALTER TABLE schedules ADD COLUMN marks BIGINT NOT NULL DEFAULT 0;
ALTER TABLE inbox ADD COLUMN marks BIGINT NOT NULL DEFAULT 0;
ALTER TABLE news ADD COLUMN marks BIGINT NOT NULL DEFAULT 0;
ALTER TABLE calls ADD COLUMN marks BIGINT NOT NULL DEFAULT 0;

ALTER TABLE calls ADD COLUMN destination TEXT;
ALTER TABLE grants ADD COLUMN destination TEXT;

CREATE TABLE links (
    conversation_id TEXT COLLATE "C" NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    digests         TEXT NOT NULL
);
CREATE INDEX links_by_conversation ON links (conversation_id);

UPDATE conversations SET marks = 1;
UPDATE memories SET marks = 1 WHERE source LIKE 'chat %' OR source LIKE 'voice %'
    OR source LIKE 'heartbeat %' OR source LIKE 'mcp, by %';
UPDATE schedules SET marks = 1 WHERE operator IS NULL;
UPDATE inbox SET marks = 1;
UPDATE news SET marks = 1;
UPDATE calls SET marks = 1 WHERE deferred IS NOT NULL;
UPDATE goals SET history = replace(replace(history,
    '"by":"the ', '"foreign":true,"by":"the '), '"by":"an MCP ', '"foreign":true,"by":"an MCP ');
