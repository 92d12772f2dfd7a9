// An input normalisation as checkpoints and users state it: for each of red, green and blue, (pixel / 255 - mean) /
// std.
import { z } from 'zod';
import type { InputNormalisation } from '../../engine/pixels.ts';

export interface ChannelStatistics {
  mean: number[];
  std: number[];
}

/** `default` is the convention of the weights format, assumed because nothing is stated. */
export const NORMALISATION_SOURCES = ['file', 'user', 'default'] as const;
export type NormalisationSource = (typeof NORMALISATION_SOURCES)[number];

/** Six significant digits make values equal that were saved as float32, or on the 0 to 255 scale. */
const roundValue = (value: number): number => Number(value.toPrecision(6));

/** One value stands for all three channels. */
function createChannelSchema(name: string, value: z.ZodNumber): z.ZodType<number[], number[]> {
  return z
    .array(value)
    .refine(({ length }) => length === 1 || length === 3, `The ${name} needs three values: red, green and blue.`)
    .transform((values) => [0, 1, 2].map((channel) => roundValue(values[channel % values.length])));
}

/** For what a file states, which may lie outside 0 to 1. */
export const channelStatisticsSchema = z.object({
  mean: createChannelSchema('mean', z.number()),
  std: createChannelSchema('std', z.number().positive()),
});

const createRangeError = (name: string, range: string): z.core.$ZodNumberParams => ({
  error: ({ input }) =>
    `Each ${name} must be a number ${range}, with pixels on the 0 to 1 scale; got ${String(input)}.`,
});

/** For what a user types. */
export const unitStatisticsSchema = z.object({
  mean: createChannelSchema('mean', z.number(createRangeError('mean', 'from 0 to 1')).min(0).max(1)),
  std: createChannelSchema('std', z.number(createRangeError('std', 'above 0 and at most 1')).positive().max(1)),
});

const reorderChannels = (values: number[], order: InputNormalisation['order']): number[] =>
  order === 'BGR' ? values.toReversed() : values;

export function convertToChannelStatistics({ order, mean, sd }: InputNormalisation): ChannelStatistics {
  const convert = (values: number[]): number[] => reorderChannels(values, order).map((byte) => roundValue(byte / 255));
  return { mean: convert(mean), std: convert(sd) };
}

export function convertToNormalisation(
  { mean, std }: ChannelStatistics,
  order: InputNormalisation['order'],
): InputNormalisation {
  const convert = (values: number[]): number[] => reorderChannels(values, order).map((value) => value * 255);
  return { order, mean: convert(mean), sd: convert(std) };
}

export function formatChannelStatistics({ mean, std }: ChannelStatistics): string {
  return `mean (${mean.join(', ')}) and standard deviation (${std.join(', ')})`;
}
