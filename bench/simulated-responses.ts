import { range } from 'es-toolkit';
import { createSeededRandom } from '../src/main/utils/random.ts';
import { writeCsv } from '../src/main/io/tables/write-csv.ts';

/** Writes the responses of `participantCount` participants who judge 21 levels 20 times each, with `lapseRate`. */
export async function writeSimulatedResponses(file: string, participantCount: number, lapseRate = 0): Promise<void> {
  const { normal, uniform } = createSeededRandom('bench people');
  const participants = range(participantCount).map((index) => ({
    name: `p${index}`,
    pse: 45 + 7 * normal(),
    slope: uniform(0.08, 0.2),
  }));
  const rows = participants.flatMap(({ name, pse, slope }) =>
    range(420).map((trial) => {
      const level = 5 * (trial % 21);
      return [
        name,
        level,
        Number(uniform() < lapseRate + (1 - 2 * lapseRate) / (1 + Math.exp(-slope * (level - pse)))),
      ];
    }),
  );
  await writeCsv(file, ['participant', 'level', 'response'], rows);
}
