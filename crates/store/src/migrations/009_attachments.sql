-- The bytes of attachments, by their hash. They are in pieces, so that copying a store holds little in memory.
CREATE TABLE files (hash TEXT NOT NULL, piece BIGINT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (hash, piece));

-- Derived from the ledger: the entries that name each file.
CREATE TABLE file_uses (id TEXT PRIMARY KEY, hash TEXT NOT NULL, seq BIGINT NOT NULL);
CREATE INDEX file_uses_by_hash ON file_uses (hash, seq);
CREATE INDEX file_uses_by_entry ON file_uses (seq);

-- Who has lately sent each file, and so may name it by its hash. This keeps a file that no entry names yet.
CREATE TABLE uploads (owner TEXT NOT NULL, hash TEXT NOT NULL, bytes BIGINT NOT NULL, at BIGINT NOT NULL, PRIMARY KEY (hash, owner));

-- Finds the plan that a session brought before.
CREATE INDEX approvals_by_session ON forks (session, raised_seq) WHERE kind = 'approval';
