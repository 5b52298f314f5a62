-- The log of what reviewers did. It is append-only, except for the erasure of a post.
CREATE TABLE rulings (
    number INTEGER PRIMARY KEY AUTOINCREMENT,  -- valid in this file only
    time TEXT NOT NULL,  -- identifies the record in every copy of the log
    reviewer TEXT NOT NULL,
    action TEXT NOT NULL,  -- a rating, "undone" or "taken out"
    note TEXT NOT NULL DEFAULT '',
    link TEXT NOT NULL DEFAULT '',
    is_settlement INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX rulings_by_time ON rulings (time);
CREATE TABLE covered_posts (
    key TEXT NOT NULL,  -- SOURCE/ID
    number INTEGER NOT NULL,
    content_key TEXT NOT NULL DEFAULT '',
    model_label TEXT NOT NULL DEFAULT '',
    is_spot_check INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (key, number)
) WITHOUT ROWID;
CREATE INDEX covered_posts_by_number ON covered_posts (number);
CREATE TRIGGER rulings_append_only BEFORE UPDATE OF number, time, reviewer, action ON rulings
    BEGIN SELECT RAISE(ABORT, 'append only'); END;
CREATE TRIGGER covered_posts_append_only BEFORE UPDATE ON covered_posts
    BEGIN SELECT RAISE(ABORT, 'append only'); END;

-- Complaints from "Check one now", until they are in the raw data.
CREATE TABLE kept (id TEXT PRIMARY KEY, time TEXT NOT NULL, text TEXT NOT NULL);
CREATE TABLE kept_files (id TEXT NOT NULL, data BLOB NOT NULL);

CREATE TABLE reviewers (name TEXT PRIMARY KEY COLLATE NOCASE, password TEXT NOT NULL);
CREATE TABLE sessions (token TEXT PRIMARY KEY, reviewer TEXT NOT NULL, csrf TEXT NOT NULL, ends REAL NOT NULL);
CREATE TABLE guesses (name TEXT PRIMARY KEY COLLATE NOCASE, count INTEGER NOT NULL, wait_until REAL NOT NULL);

-- The remaining tables are a cache, derived from the raw data, the log and the champion.
CREATE TABLE complaints (
    key TEXT PRIMARY KEY,
    content_key TEXT NOT NULL,
    copy_key TEXT NOT NULL DEFAULT '',  -- equal for the same normalized text and attachments
    claim TEXT NOT NULL DEFAULT '',  -- names the card: copy_key, unless the post was taken out
    date TEXT NOT NULL,
    platform TEXT NOT NULL DEFAULT '',
    -- The input of resolve_verdict, as JSON, and its result.
    exported TEXT NOT NULL DEFAULT '',
    is_closed INTEGER NOT NULL DEFAULT 0,
    outcome TEXT NOT NULL DEFAULT '',
    ruling_time TEXT NOT NULL DEFAULT '',
    is_ruling_in_force INTEGER NOT NULL DEFAULT 0,
    has_conflict INTEGER NOT NULL DEFAULT 0,
    is_waiting INTEGER NOT NULL DEFAULT 0,
    -- The assessment.
    is_decoded INTEGER NOT NULL DEFAULT 0,
    language TEXT NOT NULL DEFAULT '',
    harm TEXT NOT NULL DEFAULT '',
    scored_by TEXT NOT NULL DEFAULT '',
    label TEXT NOT NULL DEFAULT '',
    risk REAL NOT NULL DEFAULT 0.5,
    uncertainty REAL NOT NULL DEFAULT 0.5,
    needs_review INTEGER NOT NULL DEFAULT 1,
    audited INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX complaints_by_claim ON complaints (claim);
CREATE TABLE details (key TEXT PRIMARY KEY, words TEXT NOT NULL, card TEXT NOT NULL);
CREATE TABLE files (file TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (file, key)) WITHOUT ROWID;
CREATE INDEX files_by_key ON files (key);
-- The other posts that a card quotes, each with a digest of its content and label at that time.
CREATE TABLE quotations (
    key TEXT NOT NULL,
    quoted_id TEXT NOT NULL,
    quoted_state TEXT NOT NULL,
    PRIMARY KEY (key, quoted_id)
) WITHOUT ROWID;
CREATE INDEX quotations_by_quoted_id ON quotations (quoted_id);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE VIEW waiting AS SELECT * FROM complaints WHERE is_waiting;
