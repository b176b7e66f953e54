-- One row.
CREATE TABLE heartbeat (
    energy  INTEGER NOT NULL CHECK (energy >= 0),
    -- The time that the latest beat counts for.
    last_at INTEGER
) STRICT;
INSERT INTO heartbeat (energy) VALUES (0);

-- A beat's messages and calls are those of the conversation with its id.
CREATE TABLE beats (
    seq        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    gateway    INTEGER NOT NULL,
    -- What it began with.
    energy     INTEGER NOT NULL,
    spent      INTEGER NOT NULL DEFAULT 0,
    steps      INTEGER NOT NULL DEFAULT 0,
    tokens     INTEGER NOT NULL DEFAULT 0,
    started_at INTEGER NOT NULL,
    ended_at   INTEGER,
    -- NULL while it is under way.
    ending     TEXT,
    summary    TEXT
) STRICT;
CREATE INDEX beats_by_time ON beats (started_at);
CREATE INDEX beats_open ON beats (gateway) WHERE ending IS NULL;

-- For an approval that a beat left behind, until its outcome is news: 'filed', 'running' or
-- 'interrupted'.
ALTER TABLE calls ADD COLUMN deferred TEXT;
CREATE INDEX calls_deferred ON calls (seq) WHERE deferred IS NOT NULL;
CREATE INDEX calls_of_beats ON calls (conversation_id) WHERE context = 'heartbeat';

-- What the next beat is to hear. A row goes when the model has replied to it.
CREATE TABLE news (
    seq        INTEGER PRIMARY KEY,
    text       TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE inbox (
    seq        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    kind       TEXT NOT NULL,
    sender     TEXT NOT NULL,
    text       TEXT NOT NULL,
    choices    TEXT NOT NULL,
    -- While an item is open, another with its topic only counts it up.
    topic      TEXT,
    times      INTEGER NOT NULL DEFAULT 1,
    answer     TEXT,
    created_at INTEGER NOT NULL,
    closed_at  INTEGER
) STRICT;
CREATE INDEX inbox_open ON inbox (seq) WHERE closed_at IS NULL;
CREATE UNIQUE INDEX inbox_topics ON inbox (topic) WHERE topic IS NOT NULL;

-- Which node has been sent a notification of which item, approval or pairing request.
CREATE TABLE announcements (
    subject    TEXT NOT NULL,
    node_id    TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (subject, node_id)
) STRICT;

CREATE TABLE goals (
    seq         INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    title       TEXT NOT NULL,
    description TEXT,
    priority    TEXT NOT NULL,
    source      TEXT NOT NULL,
    history     TEXT NOT NULL,
    created_at  INTEGER NOT NULL
) STRICT;
CREATE INDEX goals_by_priority ON goals (priority, seq);

CREATE TABLE schedules (
    seq        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    name       TEXT NOT NULL,
    timing     TEXT NOT NULL,
    action     TEXT NOT NULL,
    -- NULL for the machine's, where that has no name.
    timezone   TEXT,
    status     TEXT NOT NULL,
    -- NULL for the agent.
    operator   TEXT,
    runs       INTEGER NOT NULL DEFAULT 0,
    -- The job of its latest firing, until that has been reported.
    job_id     TEXT,
    created_at INTEGER NOT NULL,
    last_at    INTEGER,
    next_at    INTEGER
) STRICT;
CREATE INDEX schedules_due ON schedules (next_at) WHERE next_at IS NOT NULL;
CREATE INDEX schedules_running ON schedules (seq) WHERE job_id IS NOT NULL;
