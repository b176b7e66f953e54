-- For a sub-agent's conversation: the one that it worked for, which also has its calls.
ALTER TABLE conversations ADD COLUMN parent TEXT;
CREATE INDEX conversations_by_parent ON conversations (parent);

-- Each body is the API's JSON of one run of the council.
CREATE TABLE deliberations (
    seq  INTEGER PRIMARY KEY AUTOINCREMENT,
    id   TEXT NOT NULL UNIQUE,
    conversation_id TEXT,
    body TEXT NOT NULL
) STRICT;

-- Each body is a proposed change to a plugin or a skill, with its file before and after.
CREATE TABLE patches (
    seq  INTEGER PRIMARY KEY AUTOINCREMENT,
    id   TEXT NOT NULL UNIQUE,
    body TEXT NOT NULL
) STRICT;

-- Written before a service is asked for work that costs money. It holds no prompt.
CREATE TABLE paid_jobs (
    -- The call that began it.
    id     TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    -- The service's id for it, once that is known.
    task   TEXT,
    -- Its file in the workspace, once that is written.
    file   TEXT,
    created_at INTEGER NOT NULL
) STRICT;

-- The tools that each machine's gateway had on offer when it last looked.
CREATE TABLE offered_tools (
    machine TEXT PRIMARY KEY,
    body    TEXT NOT NULL
) STRICT;
