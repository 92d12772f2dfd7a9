// A small, simulated file of every kind of table that Likeness reads, as rows of cells.
import { range } from 'es-toolkit';

export const PARTICIPANT_NAME = 'Hélène';
export const IMAGE_NAME = 'mañana à Århus.png';
export type Rows = (string | number)[][];

export interface SampleTable {
  file: string;
  separator: string;
  rows: Rows;
  /** The index of the row of column names. */
  header?: number;
  mapping?: object;
}

// In every gaze file, the participant fixates image pixel (30.5, 40.25) for 200 ms. The image is at (100, 50) on an 800
// x 600 screen.
const PLACEMENT_MAPPING = { placement: { x: 300, y: 200 }, screen: { width: 800, height: 600 } };
const TIMES_MS = range(20).map((step) => 5000 + 10 * step);
const X = 130.5;
const Y = 90.25;
const NORMALIZED_X = X / 800;
const NORMALIZED_Y = 0.150417;
const ANNOTATION_MAPPING = { ...PLACEMENT_MAPPING, onsetMessage: 'show', imageVariable: 'onset text' };
const splitNames = (names: string) => names.split('|');

export const ANNOTATIONS: Rows = [splitNames('index|timestamp|label|duration'), [0, 5, `show ${IMAGE_NAME}`, 0.5]];
export const BIDS_EVENTS: Rows = [splitNames('onset|duration|stim_file'), [0, 0.2, IMAGE_NAME]];
export const BIDS_SAMPLES: Rows = TIMES_MS.map((time) => [time / 1000, X, Y]);

export const GAZE_TABLES: Record<string, SampleTable> = {
  'a table of fixations': {
    file: 'fixations.csv',
    separator: ',',
    rows: [
      splitNames('participant|image|index|duration_ms|x|y'),
      ...[0, 1].map((index) => [PARTICIPANT_NAME, IMAGE_NAME, index, 100, 30.5, 40.25]),
    ],
  },
  'a mapped table of samples': {
    file: 'samples.csv',
    separator: ',',
    rows: [
      splitNames('VP|Zeit|Höhe|Breite|Bild'),
      ...TIMES_MS.map((time) => [PARTICIPANT_NAME, time / 1000, Y, X, IMAGE_NAME]),
    ],
    mapping: {
      ...PLACEMENT_MAPPING,
      timeUnit: 's',
      coordinates: 'screen',
      columns: { participant: 'VP', time: 'Zeit', x: 'Breite', y: 'Höhe', image: 'Bild' },
    },
  },
  'Data Viewer fixations': {
    file: 'report.txt',
    separator: '\t',
    rows: [
      splitNames(
        'RECORDING_SESSION_LABEL|TRIAL_INDEX|CURRENT_FIX_START|CURRENT_FIX_DURATION|CURRENT_FIX_X|CURRENT_FIX_Y|picture',
      ),
      ...[0, 100].map((start) => [PARTICIPANT_NAME, 1, start, 100, X, Y, IMAGE_NAME]),
    ],
    mapping: { ...PLACEMENT_MAPPING, imageVariable: 'picture' },
  },
  'Data Viewer samples': {
    file: 'report.txt',
    separator: '\t',
    rows: [
      splitNames('RECORDING_SESSION_LABEL|TRIAL_INDEX|TIMESTAMP|RIGHT_GAZE_X|RIGHT_GAZE_Y|picture'),
      ...TIMES_MS.map((time) => [PARTICIPANT_NAME, 1, time, X, Y, IMAGE_NAME]),
    ],
    mapping: { ...PLACEMENT_MAPPING, imageVariable: 'picture' },
  },
  'Tobii Pro Lab': {
    file: 'export.tsv',
    separator: '\t',
    rows: [
      [
        ...splitNames('Recording timestamp [µs]|Sensor|Participant name|Gaze point X|Gaze point Y|Eye movement type'),
        ...splitNames('Eye movement type index|Gaze event duration|Fixation point X|Fixation point Y'),
        ...splitNames(
          'Stimulus name|Media name|Media width|Media height|Media position X (DACSpx)|Media position Y (DACSpx)',
        ).map((name) => `Presented ${name}`),
      ],
      ...TIMES_MS.map((time) => [
        1000 * time,
        'Eye Tracker',
        PARTICIPANT_NAME,
        X,
        Y,
        'Fixation',
        1,
        200,
        X,
        Y,
        'A',
        IMAGE_NAME,
        400,
        300,
        100,
        50,
      ]),
    ],
  },
  'Tobii Studio': {
    file: 'export.tsv',
    separator: '\t',
    header: 2,
    rows: [
      ['Participant:', PARTICIPANT_NAME],
      ['Screen resolution:', '800 x 600'],
      splitNames(
        'Timestamp|GazePointX|GazePointY|ValidityLeft|ValidityRight|StimuliName|MediaPosX|MediaPosY|MediaWidth|MediaHeight',
      ),
      ...TIMES_MS.map((time) => [time, X, Y, 0, 0, IMAGE_NAME, 100, 50, 400, 300]),
    ],
  },
  'Tobii SDK': {
    file: `${PARTICIPANT_NAME}.csv`,
    separator: ',',
    rows: [
      [
        'Time',
        ...['L', 'R'].flatMap((eye) => splitNames('GazePos2dx|GazePos2dy|PupilDm|Validity').map((part) => eye + part)),
      ],
      ...TIMES_MS.map((time) => [
        1000 * time,
        NORMALIZED_X,
        NORMALIZED_Y,
        3.125,
        0,
        NORMALIZED_X,
        NORMALIZED_Y,
        3.125,
        0,
      ]),
    ],
    mapping: PLACEMENT_MAPPING,
  },
  'SMI samples': {
    file: 'samples.txt',
    separator: '\t',
    header: 5,
    rows: [
      ['## [iView]'],
      ['## Subject:', PARTICIPANT_NAME],
      ['## Calibration Area:', 800, 600],
      ['## Stimulus Dimension [mm]:', 340.5, 270],
      ['## Head Distance [mm]:', 700],
      splitNames('Time|Type|Trial|R POR X [px]|R POR Y [px]'),
      [5e6, 'MSG', 1, `# Message: ${IMAGE_NAME}`],
      ...TIMES_MS.map((time) => [1000 * time, 'SMP', 1, X, Y]),
    ],
    mapping: PLACEMENT_MAPPING,
  },
  'SMI events': {
    file: 'events.txt',
    separator: '\t',
    header: 2,
    rows: [
      ['Subject:', PARTICIPANT_NAME],
      ['Table Header for Fixations:'],
      splitNames('Event Type|Trial|Number|Start|End|Duration|Location X|Location Y'),
      ['Fixation R', 1, 1, 5e6, 5.2e6, 2e5, X, Y],
      ['UserEvent', 1, 1, 5e6, `# Message: ${IMAGE_NAME}`],
    ],
    mapping: PLACEMENT_MAPPING,
  },
  Gazepoint: {
    file: `${PARTICIPANT_NAME}_all_gaze.csv`,
    separator: ',',
    rows: [
      splitNames('MEDIA_NAME|TIME(2027/01/02 09:00:00.000)|BPOGX|BPOGY|BPOGV'),
      ...TIMES_MS.map((time) => [IMAGE_NAME, (time - 5000) / 1000, NORMALIZED_X, NORMALIZED_Y, 1]),
    ],
    mapping: PLACEMENT_MAPPING,
  },
  'Pupil surface gaze': {
    file: `surfaces/${PARTICIPANT_NAME}.csv`,
    separator: ',',
    rows: [
      splitNames('gaze_timestamp|x_norm|y_norm|on_surf|confidence'),
      ...TIMES_MS.map((time) => [time / 1000, NORMALIZED_X, 0.849583, 'True', 0.9]),
    ],
    mapping: ANNOTATION_MAPPING,
  },
  'Pupil surface fixations': {
    file: `surfaces/${PARTICIPANT_NAME}.csv`,
    separator: ',',
    rows: [
      splitNames('fixation_id|start_timestamp|duration|norm_pos_x|norm_pos_y|on_surf'),
      [7, 5, 200, NORMALIZED_X, 0.849583, 'True'],
    ],
    mapping: ANNOTATION_MAPPING,
  },
};

export const METADATA_TABLE: SampleTable = {
  file: 'images.csv',
  separator: ',',
  rows: [
    splitNames('file|category|split|animate|level'),
    [IMAGE_NAME, 'Crème', 'train', 'yes', 12.5],
    ['b.png', 'Œuf', 'test', 'no', 25],
  ],
};

export const RESPONSE_TABLES: Record<string, SampleTable> = {
  'responses to images': {
    file: 'responses.csv',
    separator: ',',
    rows: [
      splitNames('participant|image|response|rt_ms|block'),
      [PARTICIPANT_NAME, IMAGE_NAME, 'Crème', 512.5, 'main'],
      [PARTICIPANT_NAME, 'b.png', 'Œuf', 700, 'practice'],
    ],
  },
  'counts at levels': {
    file: 'counts.csv',
    separator: ',',
    rows: [
      splitNames('participant|level|count|trials'),
      [PARTICIPANT_NAME, 12.5, 1, 10],
      [PARTICIPANT_NAME, 50, 5, 10],
      [PARTICIPANT_NAME, 87.5, 9, 10],
    ],
  },
  PsychoPy: {
    file: 'psychopy.csv',
    separator: ',',
    rows: [
      splitNames('morph|prac.thisRepN|trials.thisRepN|key.keys|key.rt|participant'),
      [50, 0, '', 'f', 0.5, PARTICIPANT_NAME],
      [12.5, '', 0, 'f', 0.5125, PARTICIPANT_NAME],
      [87.5, '', 0, 'j', 1.25, PARTICIPANT_NAME],
    ],
    mapping: { columns: { level: 'morph', response: 'key.keys' } },
  },
  jsPsych: {
    file: 'jspsych.csv',
    separator: ',',
    rows: [
      splitNames('trial_type|time_elapsed|subject|morph|response|rt'),
      ['instructions', 100, PARTICIPANT_NAME, '', '', 'null'],
      ['image-keyboard-response', 900, PARTICIPANT_NAME, 12.5, 'f', 512.5],
      ['image-keyboard-response', 1900, PARTICIPANT_NAME, 87.5, 'j', 1250],
    ],
    mapping: { columns: { level: 'morph', response: 'response' } },
  },
};

export const formatRows = (rows: Rows, separator: string) => rows.map((cells) => `${cells.join(separator)}\n`).join('');
