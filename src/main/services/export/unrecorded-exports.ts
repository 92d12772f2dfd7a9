// Recognises an export that has no manifest, such as one of project format 4, by its files' names, contents and times.
import { glob, open, readFile, stat } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import Papa from 'papaparse';
import { stringify } from 'yaml';

interface FileRule {
  /** A glob pattern, or a list of paths. */
  files: string | string[];
  /** Text that the file has near its beginning. */
  signature?: string;
}

/** Files that were written together. A file that is newer than `last`, which was written last, has been edited or added. */
export interface ExportLayout {
  /** Relative to the output directory. The paths in `rules` are relative to this directory. */
  directory?: string;
  last: { path: string; signature: string };
  rules: FileRule[];
}

const SIGNATURE_SEARCH_BYTES = 4096;
/** FAT stores modification times in steps of two seconds. */
const TIME_TOLERANCE_MS = 2000;
/** If the last file is newer than all other files by more than this, it has itself been edited. */
const MAX_LAST_FILE_DELAY_MS = 30_000;

/** Returns null unless `path` is a regular file with `signature`. */
async function findModificationTime(path: string, signature = ''): Promise<number | null> {
  const stats = await stat(path).catch(() => null);
  if (!stats?.isFile()) return null;
  await using file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(SIGNATURE_SEARCH_BYTES));
  return buffer.includes(signature) ? stats.mtimeMs : null;
}

/** Returns the paths in `outputDirectory` that match one of `layouts`, except for exports that `recordedPaths` lists. */
export async function findUnrecordedFiles(
  outputDirectory: string,
  layouts: ExportLayout[],
  recordedPaths: Set<string>,
): Promise<string[]> {
  const paths = new Set<string>();
  for (const { directory = '', last, rules } of layouts) {
    const cwd = join(outputDirectory, directory);
    const toExportPath = (path: string): string => join(directory, path).replaceAll(sep, '/');
    const finishedAtMs = await findModificationTime(join(cwd, last.path), last.signature);
    if (finishedAtMs === null || recordedPaths.has(toExportPath(last.path))) continue;
    let latestOtherMs = 0;
    for (const { files, signature } of rules)
      for await (const path of Array.isArray(files) ? files : glob(files, { cwd })) {
        const modifiedAtMs = await findModificationTime(join(cwd, path), signature);
        if (modifiedAtMs === null || modifiedAtMs > finishedAtMs + TIME_TOLERANCE_MS) continue;
        paths.add(toExportPath(path));
        latestOtherMs = Math.max(latestOtherMs, modifiedAtMs);
      }
    if (latestOtherMs === 0 || finishedAtMs - latestOtherMs <= MAX_LAST_FILE_DELAY_MS)
      paths.add(toExportPath(last.path));
  }
  return [...paths.difference(recordedPaths)];
}

const STUDY_FILES = [
  '{report.html,notes.txt}',
  '{accuracy,attention,confusions,error-consistency,estimates,leaderboard,manipulations,metrics}.csv',
  '{pse,psychometric,ranking,saliency-checks,similarity,sweep,tests}.csv',
  'details/{attention,boxes,fixations,images,levels,metrics,probabilities,provenance,regions,responses,scores,training,windows}.csv',
  'figures/figure-[2-6]-{accuracy,similarity,similarity-over-time,face-index,trade-off}.{svg,png}',
  'figures/{curves,maps}-{whole-face,occlusion,apertures,other,stages}.{svg,png}',
  'figures/{region-*,confusions,people,pse,ranking,attention,sweep,metrics,metrics-over-time}.{svg,png}',
  'figures/{error-consistency,randomisation,deletion}.{svg,png}',
];

export async function findResultLayouts(outputDirectory: string): Promise<ExportLayout[]> {
  const studyFiles = await Array.fromAsync(glob('*/study.yaml', { cwd: outputDirectory }));
  return [
    {
      last: { path: 'trials.csv', signature: 'file,participant,trial,image,block,practice,response,response_ms,valid' },
      rules: [
        { files: 'participants.csv', signature: 'participant,age,sex,vision,group,version,trials,excluded\n' },
        { files: 'recordings.csv', signature: 'file,participant,format,trials,validation_error_deg' },
        { files: 'gaze-maps/**/*.npy', signature: "'<f4', 'fortran_order': False, 'shape': (227, 227)" },
      ],
    },
    { last: { path: 'sittings.csv', signature: 'task,participant,number,trial,finished_at,practice' }, rules: [] },
    { last: { path: 'SIMULATED.txt', signature: 'SIMULATED DATA: the pictures were drawn by code' }, rules: [] },
    {
      directory: 'region-masks',
      last: { path: 'agreement.csv', signature: 'region,image,rater_1,rater_2,marked_1,marked_2,dice' },
      rules: [{ files: '*/**/*.png' }],
    },
    ...studyFiles.map((path) => ({
      directory: dirname(path),
      last: { path: 'study.yaml', signature: '# Weights: ' },
      rules: STUDY_FILES.map((files) => ({ files })),
    })),
  ];
}

export const BIDS_LAYOUT: ExportLayout = {
  last: { path: 'dataset_description.json', signature: '"GeneratedBy": [\n    {\n      "Name": "Likeness"' },
  rules: [
    { files: 'participants.tsv', signature: 'participant_id\tage\tsex\tvision\tgroup\tversion\texcluded\n' },
    { files: 'task-viewing_events.json' },
    { files: 'sub-*/beh/sub-*_task-viewing_run-*_events.{tsv,json}' },
    { files: 'sub-*/beh/sub-*_task-viewing_run-*_recording-eye[12]_{physio,physioevents}.{tsv.gz,json}' },
  ],
};

export function getTaskLayout(taskName: string): ExportLayout {
  return {
    last: { path: 'task.yaml', signature: stringify({ name: taskName }) },
    rules: [
      { files: 'guide.md', signature: '# Running a trial list at the tracker' },
      { files: '{psychopy,experiment-builder}/lists/*.{csv,txt}', signature: 'likeness_image' },
      { files: '{psychopy,experiment-builder}/answers.{csv,txt}', signature: 'answer_label' },
      { files: `pictures/*_${'[0-9a-f]'.repeat(10)}.png` },
    ],
  };
}

/** An export of images lists its files in images.csv. They count as the same export if `isSelected` holds for any. */
export async function findImageLayouts(
  outputDirectory: string,
  isSelected: (path: string) => boolean,
): Promise<ExportLayout[]> {
  const text = await readFile(join(outputDirectory, 'images.csv'), 'utf8').catch(() => '');
  const rows = Papa.parse<string[]>(text, { delimiter: ',', skipEmptyLines: true }).data.slice(1);
  const isExportedRow = ([path, condition]: string[]): boolean =>
    path.startsWith(`${condition}/`) && path.endsWith('.png') && !/(^|[\\/])\.*[\\/]/.test(path);
  if (rows.length === 0 || !rows.every(isExportedRow)) return [];
  const paths = rows.map(([path]) => path);
  const files = paths.some(isSelected) ? paths.flatMap((path) => [path, path.replace(/png$/, 'tem')]) : [];
  return [{ last: { path: 'images.csv', signature: 'file,condition,category' }, rules: [{ files }] }];
}
