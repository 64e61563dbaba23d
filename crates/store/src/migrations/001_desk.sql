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
    campaigns TEXT NOT NULL,
    always_passkey BIGINT NOT NULL,
    added_at BIGINT NOT NULL,
    revoked_at BIGINT
);
CREATE TABLE keys (
    id TEXT PRIMARY KEY,
    human TEXT NOT NULL,
    public TEXT NOT NULL,
    label TEXT,
    vouched_by TEXT,
    added_at BIGINT NOT NULL,
    revoked_at BIGINT,
    seq BIGINT NOT NULL
);
CREATE TABLE invites (
    id TEXT PRIMARY KEY,
    public_key TEXT NOT NULL,
    guest TEXT NOT NULL,
    signed_by TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    used BIGINT NOT NULL
);
-- The entries that a receipt needs. `recovered_at` is set on those that start a new root.
CREATE TABLE key_entries (seq INTEGER PRIMARY KEY, recovered_at BIGINT);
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
    ended_seq BIGINT,
    raised_at BIGINT NOT NULL,
    ended_at BIGINT,
    -- Of the ruling in force.
    authority TEXT,
    followed_recommendation BIGINT,
    call_hash TEXT,
    review_at BIGINT,
    awaits_countersignature BIGINT NOT NULL
);
CREATE INDEX forks_by_age ON forks (raised_at);
CREATE INDEX forks_by_call ON forks (call_hash, ended_seq) WHERE call_hash IS NOT NULL;
CREATE INDEX forks_by_review ON forks (review_at) WHERE review_at IS NOT NULL;
CREATE INDEX forks_to_countersign ON forks (ended_seq) WHERE awaits_countersignature = 1;
CREATE UNIQUE INDEX forks_by_key ON forks (asker, key) WHERE key IS NOT NULL;
CREATE INDEX forks_by_status ON forks (status, asker);
CREATE INDEX forks_by_campaign ON forks (campaign) WHERE campaign IS NOT NULL;
CREATE INDEX forks_by_end ON forks (ended_seq) WHERE ended_seq IS NOT NULL;
CREATE INDEX forks_by_deadline ON forks (expires_at) WHERE expires_at IS NOT NULL;
-- `news_for` is the asker, on entries that someone else wrote.
CREATE TABLE fork_entries (seq INTEGER PRIMARY KEY, fork TEXT NOT NULL, news_for TEXT);
CREATE INDEX fork_entries_by_fork ON fork_entries (fork);
CREATE INDEX fork_entries_by_reader ON fork_entries (news_for) WHERE news_for IS NOT NULL;
-- `ends_with_key` is the key that signed, unless the rule denies.
CREATE TABLE standing_rules (
    id TEXT PRIMARY KEY,
    seq BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    revoked_at BIGINT,
    ends_with_key TEXT
);
CREATE INDEX standing_rules_in_force ON standing_rules (expires_at) WHERE revoked_at IS NULL;
-- What search can find: a ruled fork or a record. `doc` is its first entry, and `version` the last to change its text.
CREATE TABLE documents (
    doc INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    campaign TEXT,
    asker TEXT,
    version BIGINT NOT NULL,
    -- For a record: the entry that holds it now, and the ruling with which a human replaced it.
    entry BIGINT,
    replaced_by TEXT
);
CREATE INDEX documents_by_campaign ON documents (campaign);
-- A mind's rulings. `vouched` is the entry in which a human countersigned or disowned one.
CREATE TABLE claims (id TEXT PRIMARY KEY, instance TEXT NOT NULL, unverified BIGINT NOT NULL, vouched BIGINT, stands BIGINT);
CREATE INDEX claims_unverified ON claims (instance) WHERE unverified = 1;
-- The forks that a mind owns. `owed` is the oldest entry that it has yet to be told of, so this is the bridge's outbox.
CREATE TABLE mind_forks (raised_seq INTEGER PRIMARY KEY, fork TEXT NOT NULL, instance TEXT NOT NULL, question TEXT NOT NULL, owed BIGINT);
CREATE INDEX mind_forks_by_question ON mind_forks (instance, question);
CREATE INDEX mind_forks_owed ON mind_forks (instance, owed) WHERE owed IS NOT NULL;
CREATE TABLE pauses (target TEXT PRIMARY KEY);

-- Beside the ledger.
CREATE TABLE secrets (hash TEXT PRIMARY KEY, purpose TEXT NOT NULL, owner TEXT NOT NULL, expires_at BIGINT);
CREATE INDEX secrets_by_owner ON secrets (owner);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE drafts (fork TEXT NOT NULL, human TEXT NOT NULL, draft TEXT NOT NULL, PRIMARY KEY (fork, human));
-- `owed` is the last entry that the asker must hear of, and `seq` the last that it has been handed.
CREATE TABLE collections (
    fork TEXT PRIMARY KEY,
    owed BIGINT NOT NULL DEFAULT 0,
    seq BIGINT NOT NULL DEFAULT 0,
    at BIGINT NOT NULL DEFAULT 0,
    blocked_millis BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX uncollected ON collections (fork) WHERE owed > seq;
CREATE TABLE snoozes (fork TEXT NOT NULL, human TEXT NOT NULL, until BIGINT, PRIMARY KEY (fork, human));
CREATE TABLE notice_settings (human TEXT PRIMARY KEY, settings TEXT NOT NULL);
CREATE TABLE destinations (
    id TEXT PRIMARY KEY,
    human TEXT NOT NULL,
    address TEXT NOT NULL,
    enabled BIGINT NOT NULL DEFAULT 1,
    failures BIGINT NOT NULL DEFAULT 0,
    not_before BIGINT NOT NULL DEFAULT 0,
    sent_at BIGINT,
    problem TEXT
);
-- `batch` is set at the first attempt, so that a retry is the same message.
CREATE TABLE outbox (
    destination TEXT NOT NULL,
    fork TEXT NOT NULL,
    occasion TEXT NOT NULL,
    queued_at BIGINT NOT NULL,
    batch TEXT,
    PRIMARY KEY (destination, fork, occasion)
);
CREATE TABLE notice_holds (fork TEXT PRIMARY KEY, until BIGINT NOT NULL);
CREATE TABLE vectors (doc BIGINT NOT NULL, piece BIGINT NOT NULL, version BIGINT NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (doc, piece));
CREATE TABLE reminders (fork TEXT NOT NULL, occasion TEXT NOT NULL, mark BIGINT NOT NULL, PRIMARY KEY (fork, occasion));
