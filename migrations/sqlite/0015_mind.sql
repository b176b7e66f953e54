-- Single values, as JSON: the lineage, the mood, which sections are the agent's own, and when each pass last ran.
CREATE TABLE mind_state (
    name  TEXT PRIMARY KEY NOT NULL,
    value TEXT NOT NULL
) STRICT;

-- Records as HMX has them: the protected sections but for goals, and the sections that are only kept
-- for the next export. Their refs have an export id of zeros.
CREATE TABLE mind_records (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    id      TEXT NOT NULL UNIQUE,
    section TEXT NOT NULL,
    body    TEXT NOT NULL
) STRICT;
CREATE INDEX mind_records_by_section ON mind_records (section, seq);

-- Proposals, requests, reviews, a digest's items and consents, each as JSON.
CREATE TABLE mind_entries (
    seq   INTEGER PRIMARY KEY AUTOINCREMENT,
    id    TEXT NOT NULL UNIQUE,
    kind  TEXT NOT NULL,
    state TEXT NOT NULL,
    body  TEXT NOT NULL
) STRICT;
CREATE INDEX mind_entries_by_state ON mind_entries (kind, state, seq);

-- Imported records that no search and no prompt reads. These wait for a review.
CREATE TABLE staged_records (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    id      TEXT NOT NULL UNIQUE,
    state   TEXT NOT NULL,
    section TEXT NOT NULL,
    -- Its file, its history and what it has become, as JSON.
    about   TEXT NOT NULL,
    body    TEXT NOT NULL
) STRICT;
CREATE INDEX staged_records_by_state ON staged_records (state, seq);

-- These are only looked at.
CREATE TABLE analysis_records (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    id      TEXT NOT NULL UNIQUE,
    state   TEXT NOT NULL,
    section TEXT NOT NULL,
    about   TEXT NOT NULL,
    body    TEXT NOT NULL
) STRICT;

-- When the agent last recalled it, to the day. Only episodic ones have it.
ALTER TABLE memories ADD COLUMN recalled_at INTEGER;
-- The summary that was made of it, and while it is archived, when this instance did that.
ALTER TABLE memories ADD COLUMN folded_into TEXT;
ALTER TABLE memories ADD COLUMN folded_at INTEGER;
CREATE INDEX memories_by_summary ON memories (folded_into) WHERE folded_into IS NOT NULL;

-- The record that an imported goal came as.
ALTER TABLE goals ADD COLUMN extra TEXT;
