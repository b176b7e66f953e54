-- The images that came with a user's messages.
CREATE TABLE attachments (
    id              TEXT PRIMARY KEY NOT NULL,
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    media_type      TEXT NOT NULL,
    bytes           BLOB NOT NULL
) STRICT;
CREATE INDEX attachments_by_conversation ON attachments (conversation_id);

-- The conversation that a node, or any other sender who names none, is in.
CREATE TABLE senders (
    id              TEXT PRIMARY KEY NOT NULL,
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    last_at         INTEGER NOT NULL
) STRICT;
