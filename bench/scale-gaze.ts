// A simulated experiment of a multiple of the paper's size. Each participant does 720 trials, so 48 see each image.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { range } from 'es-toolkit';
import { simulateRecording, simulateResponses } from '../src/main/gaze/simulated-observer.ts';
import { createSeededRandom } from '../src/main/utils/random.ts';
import { writeCsv } from '../src/main/io/tables/write-csv.ts';
import { createPathBuilder, writeStimuli } from './paper-project.ts';
import type { ScaleExperiment } from './scale.ts';
import { dataDirectory, toOptionArguments, readCsvRows } from './environment.ts';

const PARTICIPANT_COUNT = 48;
const TRIAL_COUNT = 720;
const SAMPLE_RATE_HZ = Number(process.env.LIKENESS_SCALE_HZ ?? 1000);
const SMALL_RECORDING = 'trackers/files/eyelink-edf/eyelink_reader_example.edf';
const STUDY = toOptionArguments({ network: 'demo-net', runs: 3, ratios: [], epochs: 10, patience: 10, device: 'cpu' });
const LEADERBOARD = toOptionArguments({ network: 'demo-net', saliencyClass: 'predicted', windows: 2, device: 'cpu' });
const TASK = 'paradigm: categorisation\nscreen: {width: 1920, height: 1080, widthCm: 51.2, distanceCm: 60}';
const IMAGE_PLACEHOLDER = '<image>';

/** Returns the paths of each participant's two files. */
async function writeExperiment(
  directory: string,
  scaleFactor: number,
): Promise<Record<'recordings' | 'responses', string[]>> {
  const createPath = createPathBuilder(directory);
  const stimuli = await writeStimuli(directory, scaleFactor);
  const selectStimuli = (participantIndex: number): typeof stimuli =>
    createSeededRandom('order', participantIndex).shuffle(
      stimuli.filter((_, imageIndex) => (imageIndex + participantIndex) % scaleFactor === 0),
    );

  // Simulating 590 million samples would take longer than the benchmark, and 18 GB as plain text. So one session's
  // gaze is compressed once, in chunks, and each participant's file has different image names between the chunks.
  const unnamed = selectStimuli(0).map(({ scene }) => ({ path: IMAGE_PLACEHOLDER, scene }));
  const [head, ...chunks] = simulateRecording(unnamed, createSeededRandom('gaze'), 1000 / SAMPLE_RATE_HZ)
    .split(IMAGE_PLACEHOLDER)
    .map((text) => gzipSync(text));
  const names = new Map(stimuli.map(({ path }) => [path, gzipSync(path)]));
  const participantIndices = range(scaleFactor * PARTICIPANT_COUNT);
  const recordings = participantIndices.map((participantIndex) => {
    const file = createPath('gaze', `simulated-${participantIndex}.asc.gz`);
    const trials = selectStimuli(participantIndex).flatMap(({ path }, trial) => [
      names.get(path) ?? Buffer.of(),
      chunks[trial],
    ]);
    writeFileSync(file, Buffer.concat([head, ...trials]));
    return file;
  });
  const responses = participantIndices.map((participantIndex) =>
    createPath('responses', `simulated-${participantIndex}.csv`),
  );
  for (const [participantIndex, file] of responses.entries()) {
    const rows = simulateResponses(
      `simulated-${participantIndex}`,
      selectStimuli(participantIndex),
      createSeededRandom('responses', participantIndex),
    );
    await writeCsv(file, ['participant', 'image', 'response'], rows);
  }
  return { recordings, responses };
}

export const gazeExperiment: ScaleExperiment = {
  name: 'scale',

  async prepare(directory, project, scaleFactor) {
    const { recordings, responses } = await writeExperiment(directory, scaleFactor);
    const createPath = createPathBuilder(directory);
    const labels = ['--metadata', createPath('images.csv'), '--regions', createPath('regions')];
    writeFileSync(createPath('task.yaml'), TASK);
    return {
      'import stimuli': ['import', 'stimuli', project, createPath('images'), ...labels],
      'import gaze': ['import', 'gaze', project, ...recordings],
      'import responses': ['import', 'responses', project, ...responses, '--simulated'],
      check: ['check', project],
      run: ['run', project, 'guided-focus', ...STUDY],
      export: ['export', project, createPath('exported')],
      'run leaderboard': ['run', project, 'leaderboard', ...LEADERBOARD],
      'run again': ['run', project, 'guided-focus', ...STUDY],
      'task save': ['task', 'save', project, createPath('task.yaml')],
      'task export': ['task', 'export', project, 'categorisation', createPath('tracker')],
      copy: ['copy', project, createPath('copy.likeness')],
      merge: ['merge', createPath('copy.likeness'), project],
      compact: ['compact', createPath('copy.likeness')],
      pack: ['pack', project, createPath('packed.likeness')],
      recover: ['recover', project, createPath('recovered.likeness')],
      inspect: ['inspect', join(dataDirectory, SMALL_RECORDING)],
    };
  },

  checkOutput(directory, scaleFactor, persistentDirectory) {
    const trialCount = readCsvRows(directory, 'exported', 'trials.csv').length;
    if (trialCount !== scaleFactor * PARTICIPANT_COUNT * TRIAL_COUNT)
      throw new Error(
        `The export has ${trialCount} trials; expected ${scaleFactor * PARTICIPANT_COUNT * TRIAL_COUNT}.`,
      );
    // An additional line gives the file another digest, so that it is imported as a new recording.
    writeFileSync(
      join(persistentDirectory, 'latecomer.asc.gz'),
      Buffer.concat([readFileSync(join(directory, 'gaze', 'simulated-0.asc.gz')), gzipSync('** late\n')]),
    );
  },
};
