-- The SQLite migration of the same number explains the columns.

ALTER TABLE audit ADD COLUMN packed BYTEA;

CREATE TABLE audit_texts (
    seq        BIGINT PRIMARY KEY,
    subject    TEXT NOT NULL,
    packed     BYTEA,
    created_at BIGINT
);
CREATE INDEX audit_texts_by_subject ON audit_texts (subject);
CREATE INDEX audit_texts_by_time ON audit_texts (created_at) WHERE created_at IS NOT NULL;

INSERT INTO audit_texts (seq, subject)
    SELECT seq, substr(entry, strpos(entry, '"call_id":"') + 11, 36) FROM audit
    WHERE entry LIKE '%"kind":"approval"%';
INSERT INTO audit_texts (seq, subject)
    SELECT seq, substr(entry, strpos(entry, '"job_id":"') + 10, 36) FROM audit
    WHERE entry LIKE '%"kind":"job"%' AND entry NOT LIKE '%"args":[]%';

ALTER TABLE calls ADD COLUMN erasing BIGINT NOT NULL DEFAULT 0;
CREATE INDEX calls_erasing ON calls (seq) WHERE erasing = 1;
CREATE INDEX calls_by_conversation ON calls (conversation_id, created_at);
DROP INDEX calls_of_beats;

ALTER TABLE news ADD COLUMN conversation_id TEXT;

CREATE TABLE revocations (
    id TEXT PRIMARY KEY NOT NULL
);
INSERT INTO revocations
    SELECT DISTINCT substr(entry, strpos(entry, '"grant_id":"') + 12, 36) FROM audit
    WHERE entry LIKE '%"kind":"grant_revocation"%';
