-- Derived. The entries of each subject that is folded from them, other than forks.
CREATE TABLE subject_entries (seq INTEGER PRIMARY KEY, topic TEXT NOT NULL, name TEXT NOT NULL, what TEXT NOT NULL, actor TEXT NOT NULL);
CREATE INDEX subject_entries_by_name ON subject_entries (topic, name, seq);
CREATE INDEX subject_entries_by_what ON subject_entries (what, seq);
-- The entry that gave each block its version.
CREATE TABLE blocks (name TEXT PRIMARY KEY, seq BIGINT NOT NULL);
-- `shelf` is where the board keeps it: pinned, waiting, under_way or ended.
CREATE TABLE missions (
    name TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    campaign TEXT,
    phase TEXT NOT NULL,
    shelf TEXT NOT NULL,
    fork TEXT,
    opened_seq BIGINT NOT NULL,
    seq BIGINT NOT NULL
);
CREATE INDEX missions_by_shelf ON missions (shelf, seq);
CREATE INDEX missions_by_age ON missions (opened_seq);
CREATE INDEX missions_by_fork ON missions (fork) WHERE fork IS NOT NULL;

-- Beside the ledger, since most syncs change nothing.
CREATE TABLE block_syncs (name TEXT PRIMARY KEY, at BIGINT NOT NULL);
