-- +goose Up

-- How each feed's last fetch went. Most change nothing else, so they stay out of
-- the log. Losing this table costs one full download of each feed.
CREATE TABLE wardroom.feed_fetches (
    feed_id  text PRIMARY KEY,
    at       timestamptz NOT NULL,
    error    text NOT NULL,
    etag     bytea NOT NULL,
    modified bytea NOT NULL
);
