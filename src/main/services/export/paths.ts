// A path in a data file or a study can contain a user's or participant's name. Pseudonymised exports keep only base names.
import { win32 } from 'node:path';
import { uniq } from 'es-toolkit';
import { isWeightsPath } from '../../networks/weights/sources.ts';
import { formatImagePath } from '../../project/repositories/image-links.ts';
import { loadStoredImages } from '../../project/repositories/images.ts';
import type { Project } from '../../project/project.ts';
import { isImageName } from '../../stimuli/image-names.ts';

/** Matches the directory part of an absolute path or a URL, anywhere in a text. */
const ABSOLUTE_DIRECTORY_PATTERN =
  /(?<![^\s"“'(=[])(?:(?:[a-z]:|~)[\\/]|[a-z]+:\/\/+|\\\\|\/(?=\S))(?:[^\\/\n"“”:]*[\\/])+/gi;

/** Accepts either kind of slash, because the path may come from another system. */
export const getBaseName = (path: string): string => win32.basename(path);

const getDirectory = (path: string): string => path.replace(/[^\\/]*$/, '');

export interface PathStripper {
  /** Returns the path of one of the project's images as it is, and the base name of any other. */
  stripImagePath: (path: string) => string;
  /** Removes the directories of the paths in `text`. */
  stripText: (text: string) => string;
}

/** `phrases` are user-entered texts, some of which may be image paths. `weights` are names or paths of weights. */
export function createPathStripper(project: Project, phrases: string[], weights: string[]): PathStripper {
  const imagePaths = new Set(loadStoredImages(project).flatMap((image) => [image.path, formatImagePath(image)]));
  const imageDirectories = new Set(imagePaths.values().map(getDirectory));
  const imageNames = project
    .queryRows<{ name: string }>('SELECT image_name AS name FROM viewings UNION SELECT image_name FROM responses')
    .map(({ name }) => name);
  const directories = uniq(
    [...imageNames, ...phrases.filter(isImageName), ...weights.filter(isWeightsPath)].map(getDirectory),
  )
    .filter((directory) => directory.length > 1 && !imageDirectories.has(directory))
    .sort((first, second) => second.length - first.length);
  const alternatives = directories.map((directory) => RegExp.escape(directory)).join('|') || '(?!)';
  // Relative paths cannot be told from other text, so only directories that occur in the project are matched.
  const projectDirectoryPattern = new RegExp(`(?<![\\w\\\\/])(?:${alternatives})(?![^\\s,]*[\\\\/])`, 'g');
  return {
    stripImagePath: (path) => (imagePaths.has(path) ? path : getBaseName(path)),
    stripText: (text) => text.replace(projectDirectoryPattern, '').replace(ABSOLUTE_DIRECTORY_PATTERN, ''),
  };
}
