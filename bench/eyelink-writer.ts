// Writes one left-eye recording in both of EyeLink's formats, for the benchmark's long files and for tests.

export interface SyntheticEyeLinkTrial {
  /** The tracker time of the first sample, in ms. */
  start: number;
  /** The sampling rate, in Hz. */
  rate: number;
  /** Gaze in screen pixels, or NaN where the tracker lost the eye. */
  x: ArrayLike<number>;
  y: ArrayLike<number>;
  pupil: ArrayLike<number>;
  fixations: { start: number; end: number; x: number; y: number }[];
  /** The messages that are sent at the start of the recording. */
  messages: string[];
}

const getEndTime = ({ start, rate: rateHz, x }: SyntheticEyeLinkTrial): number =>
  start + Math.ceil((1000 * x.length) / rateHz);
const listPreambleMessages = ({ rate: rateHz }: SyntheticEyeLinkTrial, index: number): string[] => [
  `TRIALID ${index + 1}`,
  `RECCFG CR ${rateHz} 2 1 L`,
  'GAZE_COORDS 0.00 0.00 1279.00 1023.00',
  'ELCL_PROC CENTROID (3)',
];
const HEADER = [
  'DATE: Sat Jan  2 09:00:00 2027',
  'TYPE: EDF_FILE BINARY EVENT SAMPLE TAGGED',
  'VERSION: EYELINK II 1',
  'SOURCE: EYELINK CL',
  'EYELINK II CL v5.15 Jan 24 2018',
  'CAMERA: Eyelink GL Version 1.2 Sensor=AJ7',
  'SERIAL NUMBER: SIMULATED',
];

export function* generateAscChunks(trials: SyntheticEyeLinkTrial[]): Generator<string> {
  const formatColumn = (value: number): string => (Number.isNaN(value) ? '   .' : value.toFixed(1).padStart(7));
  yield `${['CONVERTED FROM simulated.edf', ...HEADER].map((line) => `** ${line}\n`).join('')}**\n\nMSG\t1 DISPLAY_COORDS 0 0 1279 1023\n`;
  for (const [index, trial] of trials.entries()) {
    const { start, rate: rateHz, x, y, pupil, fixations, messages } = trial;
    const layout = `GAZE\tLEFT\tRATE\t${rateHz.toFixed(2)}\tTRACKING\tCR\tFILTER\t2`;
    const lines = listPreambleMessages(trial, index).map((text) => `MSG\t${start - 2} ${text}`);
    lines.push(
      `START\t${start} \tLEFT\tSAMPLES\tEVENTS`,
      'PRESCALER\t1',
      'VPRESCALER\t1',
      'PUPIL\tAREA',
      `EVENTS\t${layout}`,
      `SAMPLES\t${layout}`,
      ...messages.map((text) => `MSG\t${start} ${text}`),
    );
    let fixationIndex = 0;
    for (let row = 0; row < x.length; row++) {
      const time = Math.floor(start + (1000 * row) / rateHz);
      const fixation = fixations.at(fixationIndex);
      if (fixation?.start === time) lines.push(`SFIX L   ${time}`);
      lines.push(`${time}\t${formatColumn(x[row])}\t${formatColumn(y[row])}\t${formatColumn(pupil[row])}\t...`);
      if (fixation?.end !== time) continue;
      lines.push(
        `EFIX L   ${fixation.start}\t${time}\t${time - fixation.start + 1000 / rateHz}\t${formatColumn(fixation.x)}\t${formatColumn(fixation.y)}\t   1000`,
      );
      fixationIndex++;
    }
    yield `${lines.join('\n')}\nEND\t${getEndTime(trial)} \tSAMPLES\tEVENTS\tRES\t  40.00\t  40.00\nMSG\t${getEndTime(trial) + 2} TRIAL_RESULT 0\n`;
  }
}

const encodeInt16 = (value: number): number[] => [(value >> 8) & 255, value & 255];
const encodeInt32 = (value: number): number[] => [...encodeInt16(value >>> 16), ...encodeInt16(value)];
const encodePoint = (x: number, y: number): number[] =>
  [x, y].flatMap((value) => encodeInt16(Number.isNaN(value) ? -32768 : Math.round(10 * value)));
const encodeRecord = (type: number, ...fields: number[][]): number[] => [
  type,
  type === 0x18 ? 0 : 0xc0,
  ...fields.flat(),
  0,
];
const encodeMessage = (time: number, text: string): number[] =>
  encodeRecord(
    0x18,
    [0x21, ...encodeInt32(time)],
    [0x5e, ...encodeInt16(Buffer.byteLength(text) + 1), ...Buffer.from(text), 0],
  );
/** The sample flags: left eye, with gaze, resolution, pupil and status. */
const SAMPLE_FLAGS = 0x8781;

export function* generateEdfChunks(trials: SyntheticEyeLinkTrial[]): Generator<Buffer> {
  yield Buffer.from(`${['SR_RESEARCH_1000FILE', ...HEADER, 'ENDP:'].join('\n')}\n`);
  yield Buffer.from(encodeMessage(1, 'DISPLAY_COORDS 0 0 1279 1023'));
  for (const [index, trial] of trials.entries()) {
    const { start, rate: rateHz, x, y, pupil, fixations, messages } = trial;
    const encodeSettings = (flags: number): number[][] => [
      [0x21, ...encodeInt32(start)],
      [0x41, ...encodeInt32(rateHz * 65536)],
      [0x30, 0, 10],
      [0x51, 0, 10],
      [0x72, 0, 1],
      [0x4b, 1, 0x21, 0, 0],
      [0x56, 0, 1],
      [0x93, 0, 1],
      [0xb4, ...encodeInt16(flags)],
    ];
    const bytes = listPreambleMessages(trial, index).flatMap((text) => encodeMessage(start - 2, text));
    bytes.push(
      ...encodeRecord(0x0f, ...encodeSettings((SAMPLE_FLAGS - 1) | 0x2000)),
      ...encodeRecord(0x11, ...encodeSettings(0xf6c0)),
      ...encodeRecord(0x81, [0x21, ...encodeInt32(start)]),
      ...messages.flatMap((text) => encodeMessage(start, text)),
    );
    let fixationIndex = 0;
    let previousTime = start;
    for (let row = 0; row < x.length; row++) {
      const exactTime = start + (1000 * row) / rateHz;
      const time = Math.floor(exactTime);
      const fixation = fixations.at(fixationIndex);
      if (fixation?.start === exactTime) bytes.push(...encodeRecord(0x87, [0x21, ...encodeInt32(time)]));
      const flags = SAMPLE_FLAGS | (row % 10 === 0 ? 0x2000 : 0) | (exactTime > time ? 2 : 0);
      bytes.push(
        ...encodeInt16(flags),
        ...(row % 10 === 0 ? encodeInt32(time) : [time - previousTime]),
        ...encodePoint(x[row], y[row]),
        ...encodePoint(40, 40),
        ...encodeInt16(pupil[row]),
        0,
        0,
      );
      previousTime = time;
      if (fixation?.end !== exactTime) continue;
      bytes.push(
        ...encodeRecord(
          0x88,
          [0x21, ...encodeInt32(fixation.start)],
          [0x41, ...encodeInt32(time)],
          [0x6a, ...encodePoint(fixation.x, fixation.y)],
        ),
      );
      fixationIndex++;
    }
    const end = [0x41, ...encodeInt32(getEndTime(trial))];
    bytes.push(
      ...encodeRecord(0x82, end),
      ...encodeRecord(0x10, end),
      ...encodeRecord(0x12, end),
      ...encodeMessage(getEndTime(trial) + 2, 'TRIAL_RESULT 0'),
    );
    yield Buffer.from(bytes);
  }
  yield Buffer.alloc(2);
}
