CREATE TABLE runtime_profiles (
    workspace_id text NOT NULL,
    id           text NOT NULL,
    name         text NOT NULL,
    family       text NOT NULL,
    command      text NOT NULL,
    fixed_args   text[],
    description  text,
    read_paths   text[],
    write_paths  text[],
    env_names    text[],
    sort_key     text COLLATE "C" GENERATED ALWAYS AS (lower(name) || E'\t' || id) STORED,
    PRIMARY KEY (workspace_id, id)
);
