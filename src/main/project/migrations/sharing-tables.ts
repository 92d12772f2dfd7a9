// Part of the fourth format.
export default `
-- A file of weights that "Pack" put into the project, in pieces.
CREATE TABLE packed_weights (
  name TEXT NOT NULL, -- as a study's option gives it
  position INTEGER NOT NULL,
  whole TEXT NOT NULL, -- SHA-256 of the file
  digest TEXT NOT NULL REFERENCES blobs,
  class_names TEXT NOT NULL, -- JSON, in the first piece: they may have come from a file beside it
  PRIMARY KEY (name, position)
) STRICT;
CREATE INDEX packed_weights_by_digest ON packed_weights (digest);

-- One row. Participants' codes come from it, so that nobody can work them out from a list of names.
CREATE TABLE code_secret (
  secret BLOB NOT NULL
) STRICT;
INSERT INTO code_secret VALUES (randomblob(32));
`;
