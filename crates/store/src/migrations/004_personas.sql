-- Derived.
CREATE TABLE personas (name TEXT PRIMARY KEY, state TEXT NOT NULL);
-- `members` are the names in order, each between spaces.
CREATE TABLE group_bonds (members TEXT PRIMARY KEY, bond TEXT NOT NULL);
CREATE TABLE proposals (
    id TEXT PRIMARY KEY,
    opened_seq BIGINT NOT NULL,
    persona TEXT NOT NULL,
    kind TEXT NOT NULL,
    effect TEXT NOT NULL,
    key TEXT,
    addressee TEXT,
    noticed TEXT,
    opened_at BIGINT NOT NULL,
    state TEXT NOT NULL,
    fork TEXT,
    moved_at BIGINT NOT NULL,
    due_at BIGINT,
    -- Whether the desk shows it: a card or a draft, or a failure, that no human has dismissed.
    pinned BIGINT NOT NULL
);
CREATE UNIQUE INDEX proposals_by_age ON proposals (opened_seq);
CREATE INDEX proposals_by_persona ON proposals (persona, moved_at);
CREATE UNIQUE INDEX proposals_by_key ON proposals (persona, key) WHERE key IS NOT NULL;
CREATE INDEX proposals_by_fork ON proposals (fork) WHERE fork IS NOT NULL;
CREATE INDEX proposals_by_deadline ON proposals (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX proposals_by_addressee ON proposals (addressee, opened_seq) WHERE addressee IS NOT NULL;
CREATE INDEX proposals_noticed ON proposals (opened_seq) WHERE noticed IS NOT NULL;
CREATE INDEX proposals_pinned ON proposals (opened_seq) WHERE pinned = 1;

-- Beside the ledger. The last interval that each timed job has done.
CREATE TABLE intervals (job TEXT PRIMARY KEY, done BIGINT NOT NULL, at BIGINT NOT NULL);
-- How often each guardrail has held a persona's router back.
CREATE TABLE skips (persona TEXT NOT NULL, guardrail TEXT NOT NULL, count BIGINT NOT NULL, PRIMARY KEY (persona, guardrail));
