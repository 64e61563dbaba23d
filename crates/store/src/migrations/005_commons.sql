-- Derived.
ALTER TABLE subject_entries ADD key TEXT;
CREATE INDEX subject_entries_by_actor ON subject_entries (actor, key);
ALTER TABLE identities ADD tenure TEXT NOT NULL DEFAULT 'persistent';
ALTER TABLE identities ADD epoch BIGINT NOT NULL DEFAULT 1;
-- When an ephemeral agent last arrived or wrote. Null once it is retired, and for everyone else.
ALTER TABLE identities ADD active_at BIGINT;
CREATE INDEX identities_visiting ON identities (active_at) WHERE active_at IS NOT NULL;
CREATE TABLE pages (
    folded TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    version BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    pieces BIGINT NOT NULL
);
CREATE INDEX pages_by_change ON pages (version);
CREATE TABLE tickets (id TEXT PRIMARY KEY, opened_seq BIGINT NOT NULL, kind TEXT NOT NULL, opener TEXT NOT NULL, status TEXT NOT NULL);
CREATE INDEX tickets_by_age ON tickets (opened_seq);
-- `seq` is the entry that began the watch.
CREATE TABLE watches (id TEXT PRIMARY KEY, agent TEXT NOT NULL, topic TEXT NOT NULL, name TEXT NOT NULL, seq BIGINT NOT NULL);
CREATE INDEX watches_by_agent ON watches (agent);

-- Beside the ledger. These name entries, and hold no text of anyone's.
CREATE TABLE bell_cursors (agent TEXT PRIMARY KEY, seq BIGINT NOT NULL);
CREATE TABLE rings (agent TEXT NOT NULL, at BIGINT NOT NULL, ring TEXT NOT NULL, entries TEXT NOT NULL, PRIMARY KEY (agent, at));
CREATE INDEX rings_by_age ON rings (at);
-- The runs of one roundtable share their `goal`, and go in the order of `place`.
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    resident TEXT NOT NULL,
    goal TEXT NOT NULL,
    place BIGINT NOT NULL,
    queued_at BIGINT NOT NULL,
    started_at BIGINT,
    tokens BIGINT NOT NULL,
    outcome TEXT
);
CREATE INDEX runs_by_age ON runs (queued_at);
CREATE INDEX runs_unfinished ON runs (queued_at) WHERE outcome IS NULL;
-- Reservations included.
CREATE TABLE spend (provider TEXT NOT NULL, day TEXT NOT NULL, tokens BIGINT NOT NULL, PRIMARY KEY (provider, day));
