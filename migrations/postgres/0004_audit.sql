CREATE TABLE audit (
    seq   BIGINT PRIMARY KEY,
    entry TEXT NOT NULL
);
