export default `
  CREATE TABLE blobs (
    digest TEXT PRIMARY KEY, -- SHA-256 of data
    data BLOB NOT NULL
  ) STRICT;

  CREATE TABLE images (
    id TEXT PRIMARY KEY,
    set_name TEXT NOT NULL,
    path TEXT NOT NULL,
    digest TEXT NOT NULL REFERENCES blobs,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    category TEXT,
    split TEXT,
    metadata TEXT NOT NULL, -- JSON
    thumbnail TEXT NOT NULL REFERENCES blobs,
    UNIQUE (set_name, path)
  ) STRICT;
  CREATE INDEX images_by_digest ON images (digest);
  CREATE INDEX images_by_thumbnail ON images (thumbnail);

  CREATE TABLE regions (
    image_id TEXT NOT NULL REFERENCES images ON DELETE CASCADE,
    name TEXT NOT NULL,
    digest TEXT NOT NULL REFERENCES blobs,
    PRIMARY KEY (image_id, name)
  ) STRICT;
  CREATE INDEX regions_by_digest ON regions (digest);

  CREATE TABLE recordings (
    id TEXT PRIMARY KEY, -- SHA-256 of the imported file
    name TEXT NOT NULL,
    format TEXT NOT NULL,
    set_name TEXT, -- the only set whose images it may match
    imported_at TEXT NOT NULL,
    details TEXT NOT NULL, -- JSON: the screen, the mapping that was used, and warnings
    messages BLOB NOT NULL -- deflated JSON
  ) STRICT;

  CREATE TABLE trials (
    id TEXT PRIMARY KEY,
    recording_id TEXT NOT NULL REFERENCES recordings ON DELETE CASCADE,
    position INTEGER NOT NULL,
    participant TEXT NOT NULL,
    label TEXT NOT NULL,
    block TEXT,
    practice INTEGER NOT NULL,
    response TEXT,
    response_ms REAL,
    loss REAL,
    precision REAL, -- this and the next two are degrees
    drift REAL,
    validation_error REAL,
    variables TEXT NOT NULL, -- JSON
    areas TEXT NOT NULL, -- JSON
    sample_interval REAL,
    events BLOB NOT NULL, -- compressed columns
    samples BLOB
  ) STRICT;
  CREATE INDEX trials_by_recording ON trials (recording_id, participant);

  CREATE TABLE viewings (
    trial_id TEXT NOT NULL REFERENCES trials ON DELETE CASCADE,
    position INTEGER NOT NULL,
    image_name TEXT NOT NULL, -- as the recording wrote it
    image_id TEXT REFERENCES images ON DELETE SET NULL,
    placement TEXT NOT NULL, -- JSON
    onset REAL NOT NULL,
    offset REAL,
    fixated_ms REAL, -- while the image was shown; measured when it is matched
    on_image_ms REAL,
    PRIMARY KEY (trial_id, position)
  ) STRICT;
  CREATE INDEX viewings_by_image ON viewings (image_id, trial_id, position);

  CREATE TABLE participants (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    age TEXT,
    sex TEXT,
    vision TEXT,
    "group" TEXT,
    version TEXT
  ) STRICT;

  -- No foreign key: an exclusion holds again if its recording is removed and imported anew.
  CREATE TABLE exclusions (
    kind TEXT NOT NULL, -- 'participant' or 'trial'
    subject TEXT NOT NULL COLLATE NOCASE,
    reason TEXT NOT NULL,
    made_at TEXT NOT NULL,
    PRIMARY KEY (kind, subject)
  ) STRICT;

  CREATE VIEW used_viewings AS
    SELECT viewings.*, participant, block, sample_interval, events, samples FROM viewings JOIN trials ON trials.id = trial_id
    WHERE image_id IS NOT NULL AND NOT practice
      AND NOT EXISTS (SELECT 1 FROM exclusions WHERE kind = 'trial' AND subject = trial_id)
      AND NOT EXISTS (SELECT 1 FROM exclusions WHERE kind = 'participant' AND subject = participant);

  CREATE TABLE steps (
    key TEXT PRIMARY KEY,
    task TEXT NOT NULL,
    version INTEGER NOT NULL,
    parameters TEXT NOT NULL, -- JSON
    inputs TEXT NOT NULL, -- JSON: their keys
    device TEXT NOT NULL,
    engine TEXT NOT NULL,
    finished_at TEXT NOT NULL,
    digest TEXT NOT NULL REFERENCES blobs
  ) STRICT;
  CREATE INDEX steps_by_digest ON steps (digest);

  CREATE TABLE studies (
    name TEXT PRIMARY KEY,
    document TEXT NOT NULL, -- JSON, with every default filled in
    weights_digest TEXT NOT NULL,
    manifest TEXT NOT NULL, -- JSON: which images were used, and which steps hold the results
    started_at TEXT NOT NULL
  ) STRICT;

  CREATE TABLE settings (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL -- JSON
  ) STRICT;
`;
