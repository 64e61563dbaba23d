-- Beside the ledger. `handle` is a hash of the agent and the session's id.
CREATE TABLE sessions (
    handle TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    heard_at BIGINT NOT NULL,
    -- Null once it has said that it ended.
    lapses_at BIGINT,
    session TEXT NOT NULL
);
CREATE INDEX sessions_by_agent ON sessions (agent, heard_at);
CREATE INDEX sessions_by_lapse ON sessions (lapses_at) WHERE lapses_at IS NOT NULL;
-- These are long, so they are kept apart from the row that each sign of life rewrites.
CREATE TABLE session_texts (handle TEXT PRIMARY KEY, prompt TEXT, message TEXT);
-- How far each instruction has come. `seq` is the entry that holds its words.
CREATE TABLE instructions (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    handle TEXT NOT NULL,
    delivery TEXT NOT NULL,
    obstacle TEXT,
    changed_at BIGINT NOT NULL
);
CREATE INDEX instructions_by_session ON instructions (handle, seq);

-- A waiting session looks for its answers and its open forks after every change at the desk.
ALTER TABLE collections ADD handle TEXT;
CREATE INDEX uncollected_by_session ON collections (handle) WHERE owed > seq AND handle IS NOT NULL;
CREATE INDEX open_forks_of_sessions ON forks (status, asker) WHERE status = 'open' AND session IS NOT NULL;

-- The key of the device that a push goes to, and how many notices a destination has had on its latest day.
ALTER TABLE destinations ADD device TEXT;
ALTER TABLE destinations ADD sent_that_day BIGINT NOT NULL DEFAULT 0;
-- Whoever wants any kind of notice gets the new kind too.
UPDATE notice_settings SET settings = replace(settings, '"topics":["', '"topics":["sessions","');
