-- What has gone into a row's text: 1 for foreign, plus 2 for private. A goal has its marks in its
-- history. A call has those of whoever wrote it.
ALTER TABLE conversations ADD COLUMN marks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE memories ADD COLUMN marks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE schedules ADD COLUMN marks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE inbox ADD COLUMN marks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE news ADD COLUMN marks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE calls ADD COLUMN marks INTEGER NOT NULL DEFAULT 0;

ALTER TABLE calls ADD COLUMN destination TEXT;
ALTER TABLE grants ADD COLUMN destination TEXT;

-- The URLs that a conversation may fetch unasked. A row has those of one message or result.
CREATE TABLE links (
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    digests         TEXT NOT NULL
) STRICT;
CREATE INDEX links_by_conversation ON links (conversation_id);

-- Nobody knows what the model had read when it wrote what is there already.
UPDATE conversations SET marks = 1;
UPDATE memories SET marks = 1 WHERE source LIKE 'chat %' OR source LIKE 'voice %'
    OR source LIKE 'heartbeat %' OR source LIKE 'mcp, by %';
UPDATE schedules SET marks = 1 WHERE operator IS NULL;
UPDATE inbox SET marks = 1;
UPDATE news SET marks = 1;
UPDATE calls SET marks = 1 WHERE deferred IS NOT NULL;
UPDATE goals SET history = replace(replace(history,
    '"by":"the ', '"foreign":true,"by":"the '), '"by":"an MCP ', '"foreign":true,"by":"an MCP ');
