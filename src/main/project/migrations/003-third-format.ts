export default `
CREATE TABLE landmarks (
  image_id TEXT PRIMARY KEY REFERENCES images ON DELETE CASCADE,
  points TEXT NOT NULL, -- JSON: x and y of each, in pixels from the top left corner
  lines TEXT NOT NULL, -- JSON: the points that each joins
  is_copy INTEGER NOT NULL -- taken from another image, and not adjusted since
) STRICT;

-- How an image was made in the project.
CREATE TABLE origins (
  image_id TEXT PRIMARY KEY REFERENCES images ON DELETE CASCADE,
  sources TEXT NOT NULL, -- JSON: the digests of all the pictures that went into it, at whatever remove
  making TEXT NOT NULL -- JSON
) STRICT;

-- A response at a level of a continuum may name no image: its image_name is then empty.
ALTER TABLE responses ADD COLUMN level REAL;
ALTER TABLE responses ADD COLUMN continuum TEXT;
ALTER TABLE responses ADD COLUMN condition TEXT;
ALTER TABLE responses ADD COLUMN count INTEGER NOT NULL DEFAULT 1;

ALTER TABLE response_tables ADD COLUMN upper TEXT; -- the answer that belongs to high levels, if it was named
ALTER TABLE response_tables ADD COLUMN simulated INTEGER NOT NULL DEFAULT 0;
`;
