// A file's triggers and views would be executed by our queries, so its schema must equal the one that Likeness writes.
import Database from 'better-sqlite3';
import { migrateDatabase } from './migrations/index.ts';

export interface SchemaObject {
  type: string;
  name: string;
  sql: string | null;
}

/** Ignores the statistics tables of ANALYZE, which database browsers offer. */
const loadSchemaObjects = (database: Database.Database): SchemaObject[] =>
  database
    .prepare<[], SchemaObject>(
      "SELECT type, name, sql FROM sqlite_schema WHERE NOT (type = 'table' AND name IN ('sqlite_stat1', 'sqlite_stat4'))",
    )
    .all();

export function buildExpectedSchema(version: number): SchemaObject[] {
  const referenceDatabase = new Database(':memory:');
  migrateDatabase(referenceDatabase, version);
  const objects = loadSchemaObjects(referenceDatabase);
  referenceDatabase.close();
  return objects;
}

export const getSchemaSignature = ({ type, name, sql }: SchemaObject): string => JSON.stringify([type, name, sql]);

/** Returns a description of each schema object that was added, altered or dropped, compared with format `version`. */
export function findSchemaDifferences(database: Database.Database, version: number): string[] {
  const actual = loadSchemaObjects(database);
  const expected = buildExpectedSchema(version);
  const subtractObjects = (objects: SchemaObject[], others: SchemaObject[]): SchemaObject[] => {
    const signatures = new Set(others.map(getSchemaSignature));
    return objects.filter((object) => !signatures.has(getSchemaSignature(object)));
  };
  const differing = [...subtractObjects(actual, expected), ...subtractObjects(expected, actual)];
  return [...new Set(differing.map(({ type, name }) => `the ${type} ${JSON.stringify(name.slice(0, 40))}`))];
}
