export default `
CREATE TABLE tasks (
  name TEXT PRIMARY KEY COLLATE NOCASE,
  design TEXT NOT NULL -- JSON
) STRICT;

-- One person doing one task. It needs nothing of the task's row, so that it means the same in any project.
-- Once it has an answer that counts, there is a table of responses with its id.
CREATE TABLE sittings (
  id TEXT PRIMARY KEY, -- UUID
  task TEXT NOT NULL COLLATE NOCASE,
  participant TEXT NOT NULL COLLATE NOCASE,
  number INTEGER NOT NULL, -- from 1: decides the counterbalancing and the order
  exported INTEGER NOT NULL, -- its list was given to the tracker's software
  design TEXT NOT NULL, -- JSON
  plan TEXT NOT NULL, -- JSON: every trial, in order
  made_at TEXT NOT NULL
) STRICT;

CREATE TABLE sitting_trials (
  sitting_id TEXT NOT NULL REFERENCES sittings ON DELETE CASCADE,
  position INTEGER NOT NULL, -- in the plan
  finished_at TEXT NOT NULL,
  outcome TEXT NOT NULL, -- JSON: the answer, the display, and the timing that was achieved
  PRIMARY KEY (sitting_id, position)
) STRICT;

CREATE TABLE image_notes (
  image_id TEXT PRIMARY KEY REFERENCES images ON DELETE CASCADE,
  starred INTEGER NOT NULL,
  note TEXT NOT NULL
) STRICT;

-- Counting viewers and planning a study go through every trial, and must not read its gaze from the disk on the way.
CREATE INDEX trials_in_brief ON trials (id, practice, participant, block, response);
DROP VIEW used_viewings;
CREATE VIEW used_viewings AS
  SELECT viewings.*, participant, block, sample_interval, events, samples
  FROM viewings JOIN trials INDEXED BY trials_in_brief ON trials.id = trial_id
  WHERE image_id IS NOT NULL AND NOT practice
    AND NOT EXISTS (SELECT 1 FROM exclusions WHERE kind = 'trial' AND subject = trial_id)
    AND NOT EXISTS (SELECT 1 FROM exclusions WHERE kind = 'participant' AND subject = participant);
`;
