export default `
  -- A linked image has no stored bytes and no stored thumbnail.
  CREATE TABLE new_images (
    id TEXT PRIMARY KEY,
    set_name TEXT NOT NULL,
    path TEXT NOT NULL,
    digest TEXT NOT NULL, -- SHA-256 of the file, which is among the blobs unless it is linked
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    category TEXT,
    split TEXT,
    metadata TEXT NOT NULL, -- JSON
    thumbnail TEXT REFERENCES blobs,
    link TEXT, -- the file's path from the project's folder, with forward slashes
    stored TEXT GENERATED ALWAYS AS (CASE WHEN link IS NULL THEN digest END) REFERENCES blobs,
    UNIQUE (set_name, path)
  ) STRICT;
  INSERT INTO new_images SELECT *, NULL FROM images;
  DROP TABLE images;
  ALTER TABLE new_images RENAME TO images;
  CREATE INDEX images_by_digest ON images (stored);
  CREATE INDEX images_by_thumbnail ON images (thumbnail);

  -- What follows the blob of a step whose output is large. These rows are written before the step's own.
  CREATE TABLE step_chunks (
    key TEXT NOT NULL,
    position INTEGER NOT NULL,
    digest TEXT NOT NULL REFERENCES blobs,
    PRIMARY KEY (key, position)
  ) STRICT;
  CREATE INDEX step_chunks_by_digest ON step_chunks (digest);

  CREATE TABLE new_regions (
    image_id TEXT NOT NULL REFERENCES images ON DELETE CASCADE,
    name TEXT NOT NULL,
    digest TEXT NOT NULL REFERENCES blobs,
    rater TEXT NOT NULL, -- empty if not known
    PRIMARY KEY (image_id, name, rater)
  ) STRICT;
  INSERT INTO new_regions SELECT *, '' FROM regions;
  DROP TABLE regions;
  ALTER TABLE new_regions RENAME TO regions;
  CREATE INDEX regions_by_digest ON regions (digest);

  CREATE TABLE response_tables (
    id TEXT PRIMARY KEY, -- SHA-256 of its trials
    name TEXT NOT NULL,
    set_name TEXT, -- the only set whose images it may match
    imported_at TEXT NOT NULL
  ) STRICT;

  CREATE TABLE responses (
    table_id TEXT NOT NULL REFERENCES response_tables ON DELETE CASCADE,
    position INTEGER NOT NULL,
    participant TEXT NOT NULL,
    image_name TEXT NOT NULL, -- as the table wrote it
    block TEXT,
    response TEXT,
    response_ms REAL,
    shown_ms REAL,
    PRIMARY KEY (table_id, position)
  ) STRICT;

  -- An exclusion's kind can also be 'image', with the image's id as its subject.

  -- These studies were split without regard to identities.
  UPDATE studies SET document = json_set(document, '$.identity', json('false'));
`;
