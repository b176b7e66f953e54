-- A call is bound to a list of jobs, and a grant covers a list of rules. Each is NULL for none.
ALTER TABLE calls RENAME COLUMN binding TO bindings;
UPDATE calls SET bindings = '[' || bindings || ']' WHERE bindings IS NOT NULL;
ALTER TABLE grants RENAME COLUMN target TO targets;
UPDATE grants SET targets = '[' || targets || ']' WHERE targets IS NOT NULL;

-- The nodes that a call named and has no job for, each with the reason.
ALTER TABLE calls ADD COLUMN skipped TEXT;
-- The tag that a grant's nodes were chosen by.
ALTER TABLE grants ADD COLUMN tag TEXT;

-- For a call whose jobs run in the background, until their result has come back: 'held' while its
-- gateway starts or cancels them, and otherwise 'running'.
ALTER TABLE calls ADD COLUMN background TEXT;
CREATE INDEX calls_in_background ON calls (seq) WHERE background IS NOT NULL;

-- Such a result on its way into a conversation. A row goes once both flags are set.
CREATE TABLE background_results (
    seq             INTEGER PRIMARY KEY,
    call_id         TEXT NOT NULL UNIQUE,
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    tool            TEXT NOT NULL,
    text            TEXT NOT NULL,
    failed          INTEGER NOT NULL,
    -- Whether a turn has made it one of the conversation's messages.
    heard           INTEGER NOT NULL DEFAULT 0,
    -- Whether the user has been shown it, in a chat or else in the inbox.
    shown           INTEGER NOT NULL DEFAULT 0,
    created_at      INTEGER NOT NULL
) STRICT;
CREATE INDEX background_results_by_conversation ON background_results (conversation_id);

-- The conversation whose words an item quotes. It is deleted with that.
ALTER TABLE inbox ADD COLUMN conversation_id TEXT;

-- When a schedule's prompt fired, until its beat has begun.
ALTER TABLE schedules ADD COLUMN prompted_at INTEGER;
CREATE INDEX schedules_prompted ON schedules (prompted_at) WHERE prompted_at IS NOT NULL;
-- The id and the name of the schedule whose prompt a beat runs.
ALTER TABLE beats ADD COLUMN schedule_id TEXT;
ALTER TABLE beats ADD COLUMN schedule TEXT;
