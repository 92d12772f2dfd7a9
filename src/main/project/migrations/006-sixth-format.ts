export default `
-- The maps or the predictions of a model that was run elsewhere, for the images of one set.
CREATE TABLE imported_models (
  id TEXT PRIMARY KEY, -- UUID
  kind TEXT NOT NULL, -- 'maps' or 'predictions'
  name TEXT NOT NULL COLLATE NOCASE,
  set_name TEXT NOT NULL,
  details TEXT NOT NULL, -- JSON: the source, and how it was read
  imported_at TEXT NOT NULL,
  UNIQUE (kind, name, set_name)
) STRICT;

-- One image's encoded map, or its predictions in every condition and run.
CREATE TABLE model_outputs (
  model_id TEXT NOT NULL REFERENCES imported_models ON DELETE CASCADE,
  image_id TEXT NOT NULL REFERENCES images ON DELETE CASCADE,
  digest TEXT NOT NULL REFERENCES blobs,
  PRIMARY KEY (model_id, image_id)
) STRICT;
CREATE INDEX model_outputs_by_image ON model_outputs (image_id);
CREATE INDEX model_outputs_by_digest ON model_outputs (digest);
`;
