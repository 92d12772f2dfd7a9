import { createFileError } from '../../utils/errors.ts';
import { LIMITS } from '../../utils/limits.ts';
import { EYES, type GazeSamples } from '../recording.ts';

type EyeColumns = [x: Float64Array, y: Float64Array, pupil: Float64Array];

/** A growable buffer of samples. An eye's columns are allocated when it is first set. */
export class SampleBuffer {
  length = 0;
  time: Float64Array;
  private readonly file: string;
  private readonly eyes: (EyeColumns | undefined)[] = EYES.map(() => undefined);

  /** Reserved memory is not committed until it is written, so a generous `capacity` avoids copying at no cost. */
  constructor(file: string, capacity = 0) {
    this.file = file;
    this.time = new Float64Array(Math.min(LIMITS.recordingSamples, Math.ceil(capacity)));
  }

  get lastTime(): number {
    return this.length > 0 ? this.time[this.length - 1] : -Infinity;
  }

  /** Appends a row, in which every eye is missing until it is set. */
  add(time: number): void {
    if (this.length === this.time.length) this.grow();
    this.time[this.length] = time;
    for (const columns of this.eyes)
      if (columns) columns[0][this.length] = columns[1][this.length] = columns[2][this.length] = NaN;
    this.length++;
  }

  /** Sets one eye of the last row. `eye` is one of `EYE_CODES`. If either coordinate is NaN, both are stored as NaN. */
  setEye(eye: number, x: number, y: number, pupil: number): void {
    const columns = (this.eyes[eye] ??= [this.createColumn(), this.createColumn(), this.createColumn()]);
    columns[0][this.length - 1] = x + 0 * y;
    columns[1][this.length - 1] = y + 0 * x;
    columns[2][this.length - 1] = pupil;
  }

  finish(): GazeSamples {
    const samples: GazeSamples = { time: this.time.subarray(0, this.length) };
    EYES.forEach((eye, code) => {
      const columns = this.eyes[code]?.map((column) => column.subarray(0, this.length));
      if (columns) [samples[`${eye}X`], samples[`${eye}Y`], samples[`${eye}Pupil`]] = columns;
    });
    return samples;
  }

  private createColumn(): Float64Array {
    return new Float64Array(this.time.length).fill(NaN, 0, this.length);
  }

  private grow(): void {
    if (this.length >= LIMITS.recordingSamples) {
      throw createFileError(
        this.file,
        `there are more than ${LIMITS.recordingSamples / 1e6} million samples, which is the limit.`,
      );
    }
    const growColumn = (column: Float64Array): Float64Array => {
      const larger = new Float64Array(Math.min(LIMITS.recordingSamples, 2 * this.length + 256));
      larger.set(column);
      return larger;
    };
    this.time = growColumn(this.time);
    for (const columns of this.eyes) columns?.forEach((column, index) => (columns[index] = growColumn(column)));
  }
}
