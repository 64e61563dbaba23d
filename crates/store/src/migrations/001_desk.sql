-- The ledger: the only truth.
CREATE TABLE entries (seq INTEGER PRIMARY KEY, hash TEXT NOT NULL, body TEXT NOT NULL);
CREATE TABLE parts (
    seq BIGINT NOT NULL,
    name TEXT NOT NULL,
    salt TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (seq, name)
);

-- Derived from the ledger. `schema::DERIVED` lists these.
CREATE TABLE statements (once TEXT PRIMARY KEY, seq BIGINT NOT NULL);
CREATE TABLE identities (
    folded TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    human BIGINT NOT NULL,
    capabilities TEXT NOT NULL,
    added_at BIGINT NOT NULL,
    revoked_at BIGINT
);
CREATE TABLE keys (
    id TEXT PRIMARY KEY,
    human TEXT NOT NULL,
    public_key TEXT NOT NULL,
    label TEXT,
    vouched_by TEXT,
    added_at BIGINT NOT NULL,
    revoked_at BIGINT
);
CREATE TABLE invites (
    id TEXT PRIMARY KEY,
    public_key TEXT NOT NULL,
    human TEXT NOT NULL,
    signed_by TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    used BIGINT NOT NULL
);
-- Only what forks are found and sorted by. What a fork says is read from its entries.
CREATE TABLE forks (
    raised_seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    asker TEXT NOT NULL,
    key TEXT,
    session TEXT,
    campaign TEXT,
    position BIGINT,
    expires_at BIGINT,
    ended_seq BIGINT
);
CREATE UNIQUE INDEX forks_by_key ON forks (asker, key) WHERE key IS NOT NULL;
CREATE INDEX forks_by_status ON forks (status, asker);
CREATE INDEX forks_by_campaign ON forks (campaign) WHERE campaign IS NOT NULL;
CREATE INDEX forks_by_end ON forks (ended_seq) WHERE ended_seq IS NOT NULL;
CREATE INDEX forks_by_deadline ON forks (expires_at) WHERE expires_at IS NOT NULL;
-- `news_for` is the asker, on entries that someone else wrote.
CREATE TABLE fork_entries (seq INTEGER PRIMARY KEY, fork TEXT NOT NULL, news_for TEXT);
CREATE INDEX fork_entries_by_fork ON fork_entries (fork);
CREATE INDEX fork_entries_by_reader ON fork_entries (news_for) WHERE news_for IS NOT NULL;

-- Beside the ledger.
CREATE TABLE secrets (hash TEXT PRIMARY KEY, purpose TEXT NOT NULL, owner TEXT NOT NULL, expires_at BIGINT);
CREATE INDEX secrets_by_owner ON secrets (owner);
CREATE TABLE drafts (fork TEXT NOT NULL, human TEXT NOT NULL, draft TEXT NOT NULL, PRIMARY KEY (fork, human));
CREATE TABLE collections (fork TEXT PRIMARY KEY, seq BIGINT NOT NULL, at BIGINT NOT NULL);
CREATE VIRTUAL TABLE search USING fts5 (title, answer, body, content = '', contentless_delete = 1);
