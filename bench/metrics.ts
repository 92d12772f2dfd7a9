// Times every metric on 360 images. Both implementations read the same files of maps and fixations.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import { computeGazeMap } from '../src/main/gaze/maps.ts';
import { GRID_SIZE } from '../src/main/geometry/grid.ts';
import { createSquareSize, toSquareMap } from '../src/main/geometry/fit.ts';
import { resizeBilinear } from '../src/main/geometry/resize.ts';
import { concatFloat32 } from '../src/main/utils/arrays.ts';
import { createSeededRandom } from '../src/main/utils/random.ts';
import type { BenchCase } from './main.ts';
import { PYTHON_ENVIRONMENT, root } from './environment.ts';

const IMAGE_COUNT = 360;
const FIXATION_COUNT = 90;
const MAP_SIZE = 14;

function writeInputs(directory: string): void {
  const random = createSeededRandom('bench metrics');
  const jitterCoordinate = (coordinate: number): number =>
    Math.max(0, Math.min(GRID_SIZE - 1, Math.round(coordinate + 25 * random.normal())));
  const fixations = range(IMAGE_COUNT).map(() => {
    const x = random.uniform(50, 177);
    const y = random.uniform(50, 177);
    return Int32Array.from(range(FIXATION_COUNT), () => jitterCoordinate(y) * GRID_SIZE + jitterCoordinate(x));
  });
  const gaze = fixations.flatMap(
    (pixelIndices) =>
      computeGazeMap(
        [{ participant: '', cells: pixelIndices, milliseconds: new Float64Array(FIXATION_COUNT).fill(1) }],
        { width: GRID_SIZE, height: GRID_SIZE, sigma: 20 },
      ) ?? [],
  );
  const maps = range(IMAGE_COUNT).map(() =>
    resizeBilinear(
      toSquareMap(Float32Array.from(range(MAP_SIZE ** 2), () => Math.max(0, random.normal() + 1))),
      createSquareSize(GRID_SIZE),
    ),
  );
  writeFileSync(join(directory, 'gaze'), concatFloat32(gaze));
  writeFileSync(join(directory, 'maps'), concatFloat32(maps));
  writeFileSync(join(directory, 'fixations.json'), JSON.stringify(fixations.map((pixelIndices) => [...pixelIndices])));
}

/** pysaliency's documented interface is its models. Its underlying functions are faster. */
function defineMetricsCase(peerInterface: 'models' | 'functions'): BenchCase {
  return {
    peerName: `pysaliency’s ${peerInterface}`,
    buildCommands(directory) {
      writeInputs(directory);
      return {
        score: { program: process.execPath, args: [join(root, 'bench/score-maps.ts'), directory], selfTimed: true },
      };
    },
    buildPeerCommand: (directory, python) => ({
      program: python,
      env: PYTHON_ENVIRONMENT,
      selfTimed: true,
      args: ['-W', 'ignore', join(root, 'bench/peers/metrics.py'), directory, peerInterface],
    }),
    findDisagreements(directory) {
      const [ours, theirs] = ['ours', 'peer'].map(
        (implementation) =>
          JSON.parse(readFileSync(join(directory, `${implementation}.json`), 'utf8')) as Record<string, number>[],
      );
      return theirs.flatMap((scores, imageIndex) =>
        Object.entries(scores).flatMap(([name, value]) =>
          Math.abs(value - ours[imageIndex][name]) < 1e-6
            ? []
            : `${name} of image ${imageIndex}: ${ours[imageIndex][name]} against ${value}`,
        ),
      );
    },
  };
}

export const METRIC_CASES = {
  metrics: defineMetricsCase('models'),
  'metrics-functions': defineMetricsCase('functions'),
};
