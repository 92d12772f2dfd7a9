// Names the participant of a file that does not contain a name.
import { readdirSync } from 'node:fs';
import { basename, dirname, resolve, sep } from 'node:path';

/** File and directory names that describe the content, and so are the same for every participant. */
const GENERIC_NAME =
  /^((all|raw|eye|et|pupil)[ _-]?)?(gaze|samples?|fixations?|data|events|recordings?|exports?|output|results?|surfaces|eye[ _-]?stream(ing|er))([ _-]?(data|positions|samples))?$/i;
const PUPIL_SURFACE_FILE = /^(gaze_positions|fixations)_on_surface/i;

/** Returns the file name without its extensions. */
export function getFileStem(file: string): string {
  return basename(file).replace(/(\.[^.]+)?(\.gz)?$/i, '') || basename(file);
}

/** Returns the stem that a recording shares with its sidecar files: "A01" for A01_gaze.csv. */
export function getRecordingName(file: string): string {
  return getFileStem(file).replace(/(?<=.)[_.-](all_gaze|gaze|samples|fixations)$/i, '');
}

/**
 * Returns the nearest directory name that is not generic. Pupil writes SESSION/RECORDING/exports/EXPORT/surfaces, where
 * RECORDING and EXPORT count from 000. Recordings of one session may be of different participants, so their number is kept.
 */
function getDirectoryName(file: string): string {
  const names = dirname(resolve(file)).split(sep);
  const exportsIndex = names.slice(-3).includes('exports') ? names.lastIndexOf('exports') : names.length;
  const candidates = names.slice(0, exportsIndex).filter((name) => name !== '' && !GENERIC_NAME.test(name));
  const name = candidates.at(-1) ?? getFileStem(file);
  if (exportsIndex === names.length || !/^\d{3}$/.test(name) || candidates.length < 2) return name;
  const session = candidates[candidates.length - 2];
  return name === '000' ? session : `${session}-${name}`;
}

/** Several surface exports that were copied into one directory differ by their file names. */
function hasDefaultPupilName(file: string): boolean {
  const prefix = PUPIL_SURFACE_FILE.exec(basename(file))?.[0];
  if (!prefix) return false;
  const directory = dirname(resolve(file));
  return (
    basename(directory) === 'surfaces' || readdirSync(directory).filter((name) => name.startsWith(prefix)).length < 2
  );
}

/** Returns the file's stem, or its directory's name where the stem is the same for every participant. */
export function getDefaultParticipant(file: string, stem = getFileStem(file)): string {
  return GENERIC_NAME.test(stem) || hasDefaultPupilName(file) ? getDirectoryName(file) : stem;
}
