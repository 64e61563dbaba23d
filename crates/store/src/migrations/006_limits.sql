-- Beside the ledger. How much each agent has had stored on its latest day.
CREATE TABLE usage (agent TEXT PRIMARY KEY, day BIGINT NOT NULL, bytes BIGINT NOT NULL);
-- Each time that the clock went back: the ledger's last entry then, and the time that the clock had reached.
CREATE TABLE setbacks (seq INTEGER PRIMARY KEY, reached BIGINT NOT NULL);
