// Queries on a mapping. They are separate from mapping.ts so that reading a file does not load the schema library.
import type { GazeMapping } from './mapping.ts';

/** Returns whether the mapping gives every image's name and placement, so that the recording's image messages are not used. */
export function definesImages({ imageVariable, placement, placementVariable }: GazeMapping): boolean {
  return imageVariable !== undefined && (placement ?? placementVariable) !== undefined;
}

/** Returns the names of the variables that a file must have for `mapping`. */
export function listVariables(mapping: GazeMapping): string[] {
  const { imageVariable, placementVariable, responseVariable, responseTimeVariable, blockVariable, practiceVariable } =
    mapping;
  return [
    imageVariable,
    placementVariable,
    responseVariable,
    responseTimeVariable,
    blockVariable,
    practiceVariable,
  ].filter((variable) => variable !== undefined);
}
