// An experiment that runs one of Likeness's trial lists logs the list's columns as variables, and so needs no mapping.
import type { Rectangle } from '../../geometry/placement.ts';
import type { GazeMapping } from '../mapping.ts';
import type { GazeStream } from '../recording.ts';
import { parseTrialVariables, applyMessageOffset } from './intervals.ts';

export const LIST_VARIABLES = {
  image: 'likeness_image',
  placement: 'likeness_place',
  screen: 'likeness_screen',
  block: 'likeness_block',
  practice: 'likeness_practice',
  response: 'likeness_response',
  responseMs: 'likeness_response_ms',
} as const;

// The prefixes "at" and "screen" keep spreadsheets and PsychoPy from parsing these values as numbers.
export const formatPlacementVariable = ({ left, top, width, height }: Rectangle): string =>
  ['at', left, top, width, height].join(':');

export const formatScreenVariable = ({
  width,
  height,
  widthCm,
  distanceCm,
}: NonNullable<GazeMapping['screen']>): string => ['screen', width, height, widthCm, distanceCm].join(':');

const parseVariableNumbers = (text = ''): number[] => text.split(':').slice(1).map(Number);

/** Returns the mapping for a recording of one of Likeness's trial lists, or null for any other recording. */
export function inferTrialListMapping(streams: GazeStream[]): GazeMapping | null {
  const messageVariables = streams
    .flatMap(({ messages }) => messages.filter(({ text }) => text.includes('likeness_')))
    .map((message): Partial<Record<string, string>> => parseTrialVariables([applyMessageOffset(message)]));
  const getValues = (name: string): string[] => messageVariables.flatMap((variables) => variables[name] ?? []);
  const findVariableName = (name: string): string | undefined => (getValues(name).length > 0 ? name : undefined);
  if (!findVariableName(LIST_VARIABLES.image)) return null;
  const placements = getValues(LIST_VARIABLES.placement).flatMap((text) => {
    const [left, top, width, height] = parseVariableNumbers(text);
    const position = { x: left + width / 2, y: top + height / 2, width, height };
    return Number.isFinite(position.x + position.y) && width > 0 && height > 0 ? [[text, position] as const] : [];
  });
  const [width, height, widthCm, distanceCm] = parseVariableNumbers(getValues(LIST_VARIABLES.screen).at(0));
  return {
    onsetMessage: 'image_on',
    offsetMessage: 'image_off',
    imageVariable: LIST_VARIABLES.image,
    placementVariable: LIST_VARIABLES.placement,
    placements: Object.fromEntries(placements),
    blockVariable: LIST_VARIABLES.block,
    practiceVariable: LIST_VARIABLES.practice,
    practiceValue: undefined,
    responseVariable: findVariableName(LIST_VARIABLES.response),
    responseTimeVariable: findVariableName(LIST_VARIABLES.responseMs),
    ...(distanceCm > 0 && { screen: { width, height, widthCm, distanceCm }, cross: { x: width / 2, y: height / 2 } }),
  };
}
