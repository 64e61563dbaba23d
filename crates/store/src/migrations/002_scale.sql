-- Derived: how many forks there are of each sort, so that a total takes no scan.
CREATE TABLE fork_counts (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    asker TEXT NOT NULL,
    campaign TEXT,
    forks BIGINT NOT NULL
);
CREATE INDEX fork_counts_by_asker ON fork_counts (asker, status);
INSERT INTO fork_counts
    SELECT kind || ' ' || status || ' ' || asker || ' ' || coalesce(campaign, ''), kind, status, asker, campaign, count(*)
    FROM forks GROUP BY kind, status, asker, campaign;
DROP INDEX forks_by_status;
CREATE INDEX forks_by_status ON forks (status, raised_seq);
CREATE INDEX forks_ruled_by_rule ON forks (raised_at) WHERE authority <> 'operator';

-- What the servers of a shared store tell each other.
CREATE TABLE pulse (beats BIGINT NOT NULL);
INSERT INTO pulse VALUES (0);
CREATE TABLE presence (subject TEXT NOT NULL, server TEXT NOT NULL, value TEXT NOT NULL, until BIGINT NOT NULL, PRIMARY KEY (subject, server));
CREATE TABLE leases (work TEXT PRIMARY KEY, server TEXT NOT NULL, until BIGINT NOT NULL);
