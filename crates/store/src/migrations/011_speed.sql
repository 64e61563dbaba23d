-- Only a human's rulings are looked up by their call, and rules may answer the same call thousands of times.
DROP INDEX forks_by_call;
CREATE INDEX forks_by_call ON forks (call_hash, ended_seq) WHERE call_hash IS NOT NULL AND authority = 'operator';

-- Rules answer most forks, and most pages want the latest of the others. See `Filter::conditions`.
CREATE INDEX forks_ended_without_a_rule ON forks (ended_seq)
    WHERE ended_seq IS NOT NULL AND coalesce(authority, '') <> 'standing';
CREATE INDEX pairings ON forks (status, ended_seq) WHERE kind = 'pairing';

-- Most documents are approvals, and most lists leave them out. This is the order of `precedent::latest`.
CREATE INDEX decisions_in_order ON documents ((kind IN ('imported', 'ticket')), version DESC, kind)
    WHERE kind <> 'approval';

-- What has changed since all was last indexed is found without reading the rest.
CREATE INDEX IF NOT EXISTS documents_by_version ON documents (version);

-- The latest decisions are indexed first, and SQLite spends a page on each row whose INTEGER key comes before the rest.
-- The vectors are stored in a new way too, so the old ones are of no use.
DROP TABLE embeddings;
CREATE TABLE embeddings (doc BIGINT PRIMARY KEY, batch BIGINT NOT NULL, pieces BLOB NOT NULL, words BLOB NOT NULL);
CREATE INDEX embeddings_by_batch ON embeddings (batch);
