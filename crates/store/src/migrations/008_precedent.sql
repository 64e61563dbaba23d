-- Derived from the ledger: the documents that are guidelines.
CREATE TABLE guidelines (doc INTEGER PRIMARY KEY, reach TEXT NOT NULL);

-- Derived from the ledger: the forks that follow another decision, since entry `seq`. `document` is the id of that
-- decision's document. `how` is `copy` for an answer "as before", `settled` if its asker followed the decision, and
-- `rejected` if a human then asked to rule after all.
CREATE TABLE followers (
    fork TEXT PRIMARY KEY,
    document TEXT NOT NULL,
    how TEXT NOT NULL,
    seq BIGINT NOT NULL
);
CREATE INDEX followers_by_document ON followers (document);

-- Whether the held fork is also kept out of the queue.
ALTER TABLE notice_holds ADD hides BIGINT NOT NULL DEFAULT 0;

-- A document's vectors. `batch` rises with each write, so that a server can read only what is new to it.
DROP TABLE vectors;
CREATE TABLE embeddings (doc INTEGER PRIMARY KEY, batch BIGINT NOT NULL, pieces BLOB NOT NULL, words BLOB NOT NULL);
CREATE INDEX embeddings_by_batch ON embeddings (batch);
