import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { buildReference, REFERENCE_PATH } from '../../../scripts/generate-reference.ts';
import { formatAnchor, getSectionSummary } from '../../../src/renderer/help/pages.ts';

const docsDirectory = dirname(REFERENCE_PATH);
const readmePath = join(docsDirectory, '..', 'README.md');
const pageNames = readdirSync(docsDirectory).filter((name) => name.endsWith('.md'));

function readProse(path: string): string {
  return readFileSync(path, 'utf8').replace(/^```[^]*?^```/gm, '');
}

function listAnchors(path: string): string[] {
  return [...readProse(path).matchAll(/^#{2,3} (.+)/gm)].map(([, heading]) => formatAnchor(heading));
}

test('the reference is current (run `node scripts/generate-reference.ts` to update it)', async () => {
  expect(readFileSync(REFERENCE_PATH, 'utf8')).toBe(await buildReference());
});

test('every link in the manual points to an existing file and heading', () => {
  const paths = ['../README.md', '../CHANGELOG.md', ...pageNames].map((name) => join(docsDirectory, name));
  const brokenLinks = paths.flatMap((path) =>
    [...readProse(path).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)]
      .filter(([, file, anchor]) => {
        const targetPath = file === '' ? path : join(dirname(path), file);
        return !existsSync(targetPath) || (anchor !== '' && !listAnchors(targetPath).includes(anchor));
      })
      .map(([link]) => `${path}: ${link}`),
  );
  expect(brokenLinks).toEqual([]);
});

test('the README’s table, which is the in-app table of contents, lists every page', () => {
  const rows = readProse(readmePath).matchAll(/^\| \[.+?\]\(docs\/(.+?)\)/gm);
  expect([...rows].map(([, name]) => name).sort()).toEqual(pageNames.toSorted());
});

test('a section’s summary ends before its first subsection, with a link to the section', () => {
  expect(getSectionSummary('methods', 'gaze-maps')).toMatch(/^## Gaze maps\n\n[^\n]+ \[More\]\(#gaze-maps\)\n$/);
});
