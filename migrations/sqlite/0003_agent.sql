CREATE TABLE conversations (
    id         TEXT PRIMARY KEY NOT NULL,
    title      TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
) STRICT;
CREATE INDEX conversations_by_time ON conversations (updated_at);

CREATE TABLE messages (
    seq             INTEGER PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    created_at      INTEGER NOT NULL,
    body            TEXT NOT NULL
) STRICT;
CREATE INDEX messages_by_conversation ON messages (conversation_id, seq);

-- Every call that came to the gate. An approval is a call whose decision is 'waiting'.
CREATE TABLE calls (
    seq             INTEGER PRIMARY KEY,
    id              TEXT NOT NULL UNIQUE,
    tool            TEXT NOT NULL,
    context         TEXT NOT NULL,
    asked_by        TEXT NOT NULL,
    gateway         INTEGER NOT NULL,
    -- No reference, since the record outlives a deleted conversation.
    conversation_id TEXT,
    cost            INTEGER NOT NULL,
    decision        TEXT NOT NULL,
    -- The operator or the grant that decided, or why the call could not run.
    reason          TEXT,
    -- NULL until the tool has returned.
    succeeded       INTEGER,
    created_at      INTEGER NOT NULL,
    expires_at      INTEGER,
    decided_at      INTEGER,
    -- The node, its rule and the argv that the call is bound to.
    binding         TEXT,
    -- For a tool of an MCP server or a plugin, the hash of its definition.
    definition      TEXT,
    arguments       TEXT NOT NULL
) STRICT;
CREATE INDEX calls_waiting ON calls (seq) WHERE decision = 'waiting';

CREATE TABLE grants (
    id         TEXT PRIMARY KEY NOT NULL,
    tool       TEXT NOT NULL,
    target     TEXT,
    definition TEXT,
    contexts   TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
