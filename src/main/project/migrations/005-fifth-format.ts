export default `
-- An exclusion's kind can also be 'recording'. Its subject is then a recording id, a space and a participant name.
DROP VIEW used_viewings;
DROP INDEX trials_in_brief;
CREATE INDEX trials_in_brief ON trials (id, practice, participant, block, response, recording_id);
CREATE VIEW used_viewings AS
  SELECT viewings.*, participant, block, sample_interval, events, samples
  FROM viewings JOIN trials INDEXED BY trials_in_brief ON trials.id = trial_id
  WHERE image_id IS NOT NULL AND NOT practice
    AND NOT EXISTS (SELECT 1 FROM exclusions WHERE kind = 'trial' AND subject = trial_id)
    AND NOT EXISTS (SELECT 1 FROM exclusions WHERE kind = 'recording' AND subject = recording_id || ' ' || participant)
    AND NOT EXISTS (SELECT 1 FROM exclusions WHERE kind = 'participant' AND subject = participant);

-- Exclusions that were undone or superseded. made_at identifies an exclusion, and is never compared for order.
CREATE TABLE exclusion_history (
  kind TEXT NOT NULL,
  subject TEXT NOT NULL COLLATE NOCASE,
  made_at TEXT NOT NULL,
  PRIMARY KEY (kind, subject, made_at)
) STRICT;

-- Tombstones, which keep a merge from restoring what the user removed.
CREATE TABLE removals (
  id TEXT PRIMARY KEY, -- UUID
  kind TEXT NOT NULL,
  subject TEXT NOT NULL COLLATE NOCASE, -- an id or a name
  detail TEXT NOT NULL -- the part of the subject that was removed, or empty
) STRICT;

-- Participants whose name in the project differs from the name under which a file was imported.
CREATE TABLE participant_renames (
  source_id TEXT NOT NULL, -- the id of a recording or of a response table
  original_name TEXT NOT NULL COLLATE NOCASE,
  name TEXT NOT NULL,
  PRIMARY KEY (source_id, original_name)
) STRICT;

-- The image that each name in a response table refers to. Only an upgraded table can link one name to several sets.
CREATE TABLE response_links (
  image_id TEXT NOT NULL REFERENCES images ON DELETE CASCADE,
  table_id TEXT NOT NULL REFERENCES response_tables ON DELETE CASCADE,
  image_name TEXT NOT NULL,
  PRIMARY KEY (table_id, image_name, image_id)
) STRICT;
CREATE INDEX response_links_by_image ON response_links (image_id);

-- Links to images that were removed, so that no other image of the same file name takes their data.
CREATE TABLE suspended_links (
  source_id TEXT NOT NULL, -- the id of a recording or of a response table
  image_name TEXT NOT NULL,
  set_name TEXT NOT NULL, -- this and the next two describe the removed image
  path TEXT NOT NULL,
  digest TEXT NOT NULL,
  PRIMARY KEY (source_id, image_name)
) STRICT;

ALTER TABLE images ADD COLUMN fingerprint BLOB; -- 32 x 32 grey levels, by which near-duplicates are found
ALTER TABLE images ADD COLUMN decoding TEXT; -- JSON: how the file is decoded, or NULL for the defaults
ALTER TABLE images ADD COLUMN link_stamp TEXT; -- a linked file's size and modification time when it was hashed
ALTER TABLE packed_weights ADD COLUMN statement TEXT; -- JSON, at position 0: the input size and normalisation that were stated outside the file
`;
