import type { ProgressCallback } from '../../utils/progress.ts';
import type { GazeMapping } from '../mapping.ts';
import type { TrackerFile } from '../recording.ts';
import { HEADER_PATTERNS } from './headers.ts';

export type GazeReader = (file: string, onProgress: ProgressCallback, mapping: GazeMapping) => Promise<TrackerFile>;

export interface GazeFormat {
  name: string;
  /** Formats of one family can come from the same experiment, and so share import settings. */
  family: string;
  /** Whether the format marks lost gaze unambiguously, so that no position is taken for a code. */
  marksLostGaze?: boolean;
  /** Matches the start of the file as text, decompressed. */
  signature: RegExp;
  fileName?: RegExp;
  load(): Promise<{ default: GazeReader }>;
}

/** The first format that matches reads the file. */
export const GAZE_FORMATS: GazeFormat[] = [
  {
    name: 'EyeLink EDF',
    family: 'EyeLink',
    marksLostGaze: true,
    signature: /^SR_RESEARCH/,
    load: () => import('./eyelink-edf.ts'),
  },
  // A BIDS table has no header: only its name leads to the sidecar that describes it.
  { name: 'BIDS', family: 'BIDS', signature: /^/, fileName: /_physio\.tsv(\.gz)?$/i, load: () => import('./bids.ts') },
  {
    name: 'EyeLink text',
    family: 'EyeLink',
    marksLostGaze: true,
    signature:
      /^\d+(\.\d+)?(\t +[-\d.]+){3}|(^|\n)(\*\* (CONVERTED FROM|TYPE: EDF)|(MSG|START)[ \t]+\d|[SE]FIX[ \t]+[LR])/,
    load: () => import('./eyelink-asc.ts'),
  },
  {
    name: 'WebGazer in jsPsych',
    family: 'WebGazer',
    // In JSON, the first trial with gaze may lie beyond the start of the file.
    signature: /\bwebgazer_data\b|^\s*[[{][^]*"trial_type"/i,
    load: () => import('./webgazer.ts'),
  },
  {
    name: 'Data Viewer report',
    family: 'Data Viewer',
    signature: HEADER_PATTERNS.dataViewer,
    load: () => import('./data-viewer.ts'),
  },
  {
    name: 'Tobii export',
    family: 'Tobii',
    signature: /^(?=.*Time ?stamp)(?=.*(Gaze ?point ?(left ?|right ?)?X|Fixation ?point ?X))/im,
    load: () => import('./tobii.ts'),
  },
  { name: 'Tobii SDK', family: 'Tobii SDK', signature: HEADER_PATTERNS.tobiiSdk, load: () => import('./tobii-sdk.ts') },
  { name: 'SMI samples', family: 'SMI', signature: HEADER_PATTERNS.smi, load: () => import('./smi-samples.ts') },
  {
    name: 'SMI events',
    family: 'SMI',
    signature: /^"?Table Header for Fixations/im,
    load: () => import('./smi-events.ts'),
  },
  {
    name: 'SMI BeGaze raw data',
    family: 'SMI',
    signature: HEADER_PATTERNS.smiBeGaze,
    load: () => import('./smi-begaze.ts'),
  },
  {
    name: 'Gazepoint',
    family: 'Gazepoint',
    signature: HEADER_PATTERNS.gazepoint,
    load: () => import('./gazepoint.ts'),
  },
  {
    name: 'Pupil surface export',
    family: 'Pupil',
    signature: HEADER_PATTERNS.pupilSurface,
    load: () => import('./pupil-surface.ts'),
  },
];

/** Reads any file that no other format matches. */
export const TABLE_FORMAT: GazeFormat = {
  name: 'Table',
  family: 'Table',
  signature: /^/,
  load: () => import('./table.ts'),
};

/** Formats that users import by mistake. They are tested before a file is read as a plain table. */
export const UNSUPPORTED_FORMATS: [signature: RegExp, cause: string][] = [
  [
    /^(0 {7}|.BIOSEMI)/s,
    'this is a medical recording (European Data Format, as for EEG), not an EyeLink file. The two only share the extension.',
  ],
  [
    /^(?=.*\bnorm_pos_x\b)(?=.*\bconfidence\b)|gaze x \[px\].*azimuth/im,
    'this is gaze in the image of Pupil’s scene camera, which moves with the head. Mark the screen as a surface in Pupil Player, and import gaze_positions_on_surface.',
  ],
  [
    /^id[\t,;]start_timestamp\b.*filter_response/im,
    'this lists the blinks of a Pupil scene camera recording, and no gaze. Import gaze_positions_on_surface.',
  ],
];
