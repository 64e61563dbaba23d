-- Beside the ledger. The first repository that came with each folder name.
CREATE TABLE repositories (name TEXT PRIMARY KEY, id TEXT NOT NULL);

-- Where each block's fingerprint was last taken.
ALTER TABLE block_syncs ADD tip TEXT;

-- The server that has a run, the ticket that it was asked on, what it did, and the entry that holds its last words.
ALTER TABLE runs ADD server TEXT;
ALTER TABLE runs ADD ticket TEXT;
ALTER TABLE runs ADD steps TEXT NOT NULL DEFAULT '[]';
ALTER TABLE runs ADD answer BIGINT;
CREATE INDEX runs_by_ticket ON runs (ticket, queued_at) WHERE ticket IS NOT NULL;
