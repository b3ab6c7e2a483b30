-- +goose Up

-- For each stretch of the log, a Bloom filter of its ids, types and actors. It can be emptied at any time that no node runs.
CREATE TABLE wardroom.log_index (
    after   bigint PRIMARY KEY,
    through bigint NOT NULL,
    filter  bytea NOT NULL
);

-- A search tests a few bits of every filter, so none may be compressed.
ALTER TABLE wardroom.log_index ALTER filter SET STORAGE PLAIN;
