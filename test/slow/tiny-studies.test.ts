import { globSync, readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { afterAll, expect, test, vi } from 'vitest';
import { TestWorkspace, toOptionArgs } from '../helpers/workspace.ts';
import { findReportViolations, findTableViolations } from '../helpers/report-violations.ts';
import { findTinyStudyViolations, RECIPES, tinyDesigns, writeTinyStudy } from '../helpers/tiny-studies.ts';

const lab = new TestWorkspace();
vi.stubEnv('LIKENESS_HOME', lab.home);
afterAll(() => lab.remove());

test.each(RECIPES)(
  'no tiny %s study reports a value that is infinite, out of range or computed from no data',
  async (recipe) => {
    await fc.assert(
      fc.property(
        tinyDesigns,
        async (design) => void expect(await findTinyStudyViolations(lab, recipe, design)).toEqual([]),
      ),
      { seed: 17, numRuns: 40, endOnFailure: true },
    );
  },
);

test.each(RECIPES.flatMap((recipe) => [1, 2].map((count) => [recipe, count] as const)))(
  'the command-line export of a %s study with %i of each unit has no invalid value',
  async (recipe, count) => {
    const directory = `${recipe}-${count}`;
    const counts = { runCount: count, participantCount: count, imageCount: count };
    const design = { seed: 1, ...counts, isUnanimous: false, hasGaps: false, usesOtherOptions: false };
    const files = await writeTinyStudy(lab, directory, recipe, design);
    const project = `${directory}/tiny.likeness`;
    await lab.run('import', 'stimuli', project, files.images, '--metadata', files.metadata, '--regions', files.regions);
    await lab.run('import', 'gaze', project, files.fixations);
    await lab.run('import', 'responses', project, files.responses);
    const { stdout } = await lab.run('run', project, recipe, ...toOptionArgs(files.options));
    await lab.run('export', project, `${directory}/export`);

    const listFiles = (pattern: string) => globSync(`${directory}/export/**/${pattern}`, { cwd: lab.directory });
    const tables = Object.fromEntries(listFiles('*.csv').map((path) => [path, lab.csv(path)]));
    expect(Object.keys(tables)).toContain(`${directory}/export/${recipe}/tests.csv`);
    expect(findTableViolations(tables)).toEqual([]);
    expect(findReportViolations(stdout.split('\n'))).toEqual([]);
    const markupFiles = listFiles('*.{svg,html}');
    expect(markupFiles.length).toBeGreaterThan(1);
    for (const path of markupFiles) {
      const markup = readFileSync(lab.path(path), 'utf8').replaceAll(/base64,[^"]+/g, '');
      expect(markup.match(/.{0,40}(NaN|Infinity|∞).{0,40}/g), path).toBeNull();
    }
  },
);
