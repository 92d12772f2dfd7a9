import { useThrottledValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useMemo } from 'react';
import { formatGridLength } from '../../shared/grid-scale.ts';
import { queries } from '../api.ts';
import { selectGazeOptions, useWorkspace } from './workspace.ts';

interface Smoothing {
  /** The sigma of the image's gaze map, in grid pixels. */
  sigma: number;
  /** Formats a length in grid pixels in degrees if they are known for the image, and otherwise in its pixels. */
  formatLength: (length: number) => string;
  /** Why the draft's smoothing cannot be applied to the image. */
  errorMessage?: string;
}

export function useSmoothing(imageId: string): Smoothing {
  const { draft } = useWorkspace();
  const request = useMemo(() => ({ image: imageId, ...selectGazeOptions(draft) }), [imageId, draft]);
  const { data, error } = useQuery(
    queries.gaze.getSmoothing.queryOptions({
      input: useThrottledValue(request, 100),
      placeholderData: keepPreviousData,
    }),
  );
  const isInGridPixels = draft.gazeSigmaDegrees === null && draft.gazeSigmaPixels === null;
  return {
    sigma: isInGridPixels || !data ? draft.gazeSigma : data.sigma,
    formatLength: (length) => (data ? formatGridLength(length, data.scale) : '–'),
    errorMessage: error?.message,
  };
}
