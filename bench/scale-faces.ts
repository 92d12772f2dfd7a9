// The London faces, or several altered copies of each as separate identities, and 30 simulated observers for each copy.
import { copyFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import sharp from 'sharp';
import { writeCsv } from '../src/main/io/tables/write-csv.ts';
import { createPathBuilder } from './paper-project.ts';
import type { ScaleExperiment } from './scale.ts';
import { dataDirectory, toOptionArguments, readCsvRows } from './environment.ts';
import { writeSimulatedResponses } from './simulated-responses.ts';

const OBSERVER_COUNT = 30;
const LONDON = join(dataDirectory, 'london-faces');
const STUDY = toOptionArguments({ network: 'demo-net', categories: ['neutral', 'smiling'], epochs: 5, device: 'cpu' });

async function writeFaces(directory: string, scaleFactor: number): Promise<void> {
  const createPath = createPathBuilder(directory);
  const faces = readCsvRows(LONDON, 'images.csv').filter(({ person: identity }) => identity !== '');
  const rows: string[][] = [];
  for (const copy of range(scaleFactor))
    for (const { file, category, person: identity } of faces) {
      const name = `${category}/${copy}-${identity}`;
      const template = join(LONDON, 'templates', file.replace('.jpg', '.tem'));
      await sharp(join(LONDON, 'images', file))
        .modulate({ brightness: 1 - copy / (4 * scaleFactor) })
        .toFile(createPath('faces', `${name}.jpg`));
      if (existsSync(template)) copyFileSync(template, createPath('faces', `${name}.tem`));
      rows.push([`${name}.jpg`, `${copy}-${identity}`]);
    }
  await writeCsv(createPath('faces.csv'), ['file', 'person'], rows);
}

export const facesExperiment: ScaleExperiment = {
  name: 'faces',

  async prepare(directory, project, scaleFactor) {
    const createPath = createPathBuilder(directory);
    await writeFaces(directory, scaleFactor);
    await writeSimulatedResponses(createPath('choices.csv'), scaleFactor * OBSERVER_COUNT);
    const copy = createPath('copy.likeness');
    return {
      'import stimuli': ['import', 'stimuli', project, createPath('faces'), '--metadata', createPath('faces.csv')],
      'faces copy-landmarks': ['faces', 'copy-landmarks', project],
      copy: ['copy', project, copy],
      'faces average': ['faces', 'average', copy, 'category=neutral'],
      'faces prepare': ['faces', 'prepare', copy, 'stimuli', '--size', '281x381'],
      'faces export': ['faces', 'export', copy, 'prepared', createPath('covered'), '--condition', 'grey+cover-eyes'],
      'faces morph': ['faces', 'morph', project, 'category=neutral', 'category=smiling'],
      'import responses': ['import', 'responses', project, createPath('choices.csv'), '--simulated'],
      run: ['run', project, 'human-benchmark', ...STUDY, ...toOptionArguments({ holdOut: false })],
      export: ['export', project, createPath('exported')],
      explain: ['explain', createPath('faces', 'neutral', '0-001.jpg'), '--network', 'demo-net'],
    };
  },

  checkOutput(directory, scaleFactor) {
    const fits = readCsvRows(directory, 'exported', 'human-benchmark', 'psychometric.csv');
    const participantCount = fits.filter(({ observer }) => observer === 'human').length;
    if (participantCount !== scaleFactor * OBSERVER_COUNT)
      throw new Error(
        `The export has ${participantCount} participant curves; expected ${scaleFactor * OBSERVER_COUNT}.`,
      );
  },
};
