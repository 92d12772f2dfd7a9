// Experiment Builder keeps a display's images (.vcl) and interest areas (.ias) in files that messages only name.
import { readFile, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { LIMITS } from '../../utils/limits.ts';
import { decodeText } from '../../io/text.ts';
import type { InterestArea, TrackerMessage } from '../recording.ts';

/** This prefix is matched against saved warnings, so its wording is part of the file format. */
export const MISSING_RESOURCES_WARNING = 'its images are listed in files that could not be found';

const REFERENCE = /^!V\s+(DRAW_LIST|IAREA\s+FILE)\s+(.*\.(?:vcl|ias))$/i;

/** `referencedPath` is seldom valid once the data have been copied, so each of its suffixes is tried, the longest first. */
async function readResource(referencedPath: string, directories: string[]): Promise<string | null> {
  const parts = referencedPath
    .split(/[\\/]/)
    .filter((part) => !/^(\.*|[a-z]:)$/i.test(part))
    .slice(-LIMITS.directoryDepth);
  for (const path of parts.flatMap((_, start) =>
    directories.map((directory) => join(directory, ...parts.slice(start))),
  )) {
    const stats = await stat(path).catch(() => null);
    if (stats?.isFile() && stats.size <= LIMITS.settingsBytes) return decodeText(await readFile(path));
  }
  return null;
}

/** Replaces each message that names a resource file by one message per line of that file. `missing` lists the files that were not found. */
export async function expandResourceMessages(
  file: string,
  messages: TrackerMessage[],
  resourceDirectory?: string,
): Promise<{ messages: TrackerMessage[]; missing: string[] }> {
  const directories = [
    ...(resourceDirectory ? [resourceDirectory] : []),
    dirname(file),
    join(dirname(file), '..'),
    join(dirname(file), '..', '..'),
  ];
  const contents = new Map<string, string | null>();
  const expanded: TrackerMessage[] = [];
  for (const message of messages) {
    const [, command, referencedPath] = REFERENCE.exec(message.text) ?? [];
    if (!referencedPath) {
      expanded.push(message);
      continue;
    }
    if (!contents.has(referencedPath)) contents.set(referencedPath, await readResource(referencedPath, directories));
    const prefix = /^DRAW/i.test(command) ? '!V' : '!V IAREA';
    for (const [, offset = '0', text] of (contents.get(referencedPath) ?? '').matchAll(
      /^[ \t]*(?:(-?\d+)[ \t]+)?([A-Z].*\S)/gim,
    )) {
      expanded.push({ time: message.time - Number(offset), text: `${prefix} ${text}` });
    }
  }
  return {
    messages: expanded,
    missing: [...contents].flatMap(([referencedPath, content]) => (content === null ? [referencedPath] : [])),
  };
}

export function parseInterestAreas(messages: TrackerMessage[]): InterestArea[] {
  return messages.flatMap(({ text }): InterestArea[] => {
    const [, shapeName, id, rest] = /^!V\s+IAREA\s+(RECTANGLE|ELLIPSE|FREEHAND)\s+(\S+)\s+(.*)$/i.exec(text) ?? [];
    if (!shapeName) return [];
    const shape = shapeName.toLowerCase() as InterestArea['shape'];
    const fields = rest.split(/\s+/);
    const coordinateFields =
      shape === 'freehand' ? fields.filter((field) => /^[-\d.]+,[-\d.]+$/.test(field)) : fields.slice(0, 4);
    // In a freehand outline a comma separates x from y. In the other shapes it is a decimal separator.
    const numbers = (shape === 'freehand' ? coordinateFields.join().split(',') : coordinateFields).map((field) =>
      Number(field.replace(',', '.')),
    );
    const points = numbers.flatMap((x, index): InterestArea['points'] =>
      index % 2 === 0 ? [[x, numbers[index + 1]]] : [],
    );
    return points.length >= 2 && points.flat().every(Number.isFinite)
      ? [{ shape, label: fields.slice(coordinateFields.length).join(' ') || id, points }]
      : [];
  });
}
