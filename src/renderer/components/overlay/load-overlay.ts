// Loads an overlay's image and maps through the query cache, so that overlays share requests and can be prefetched.
import { keepPreviousData, useQuery, type UseQueryOptions } from '@tanstack/react-query';
import { useState } from 'react';
import { decodeMap, type IntensityMap } from '../../../shared/map-encoding.ts';
import { fetchImage, buildImageUrl, type ImageRequest } from '../../api.ts';
import { queryClient } from '../../state/query-client.ts';
import { buildMapLayer, type MapLayer } from './map-layer.ts';

const CACHE_TIMEOUT_MS = 5000;

export interface OverlayRequest {
  background: Extract<ImageRequest, { image: string }>;
  map?: ImageRequest;
  /** A map to subtract from `map`. */
  subtrahend?: ImageRequest;
}

export interface OverlayLayers {
  /** The value of `getBackgroundKey` for the request that these layers belong to. */
  backgroundKey: string;
  background: ImageBitmap | null;
  /** It is null if the map or the subtrahend is empty, and undefined if no map was requested. */
  map?: MapLayer | null;
  isOnlySubtrahendEmpty: boolean;
}

/** Identifies the image and the part of it that is shown, whatever its resolution. */
export function getBackgroundKey({ background }: OverlayRequest): string {
  return 'fit' in background ? `${background.image} ${background.fit}` : background.image;
}

function fetchCached<Value>(request: ImageRequest, decode: (content: Blob) => Promise<Value>): Promise<Value> {
  return queryClient.query({
    queryKey: ['image', request],
    queryFn: async () => decode(await fetchImage(buildImageUrl(request))),
    gcTime: CACHE_TIMEOUT_MS,
  });
}

export function fetchBitmap(request: ImageRequest): Promise<ImageBitmap> {
  return fetchCached(request, (content) => createImageBitmap(content));
}

function fetchMap(request: ImageRequest): Promise<IntensityMap | null> {
  return fetchCached(request, async (content) => decodeMap(new Uint8Array(await content.arrayBuffer())));
}

async function loadOverlay(request: OverlayRequest): Promise<OverlayLayers> {
  const [background, map, subtrahend] = await Promise.all([
    // A study's maps remain available after its images have been removed.
    fetchBitmap(request.background).catch(() => null),
    request.map && fetchMap(request.map),
    request.subtrahend && fetchMap(request.subtrahend),
  ]);
  return {
    backgroundKey: getBackgroundKey(request),
    background,
    map: map && buildMapLayer(map, subtrahend),
    isOnlySubtrahendEmpty: subtrahend === null && map !== null,
  };
}

export function buildOverlayQuery(request: OverlayRequest): UseQueryOptions<OverlayLayers> {
  return { queryKey: ['overlay', request], queryFn: () => loadOverlay(request), gcTime: CACHE_TIMEOUT_MS };
}

/**
 * Loads one request at a time and skips those that were superseded meanwhile, so that a dragged slider builds up no
 * backlog. `layers` belongs to an earlier request until `isCurrent` is true.
 */
export function useOverlayLayers(request: OverlayRequest): {
  layers?: OverlayLayers;
  error: Error | null;
  isCurrent: boolean;
} {
  const [activeRequest, setActiveRequest] = useState(request);
  const { data, error, isFetching, isPlaceholderData } = useQuery({
    ...buildOverlayQuery(activeRequest),
    placeholderData: keepPreviousData,
  });
  const isSuperseded = JSON.stringify(request) !== JSON.stringify(activeRequest);
  if (isSuperseded && !isFetching) setActiveRequest(request);
  return { layers: data, error, isCurrent: !isSuperseded && (error !== null || (!!data && !isPlaceholderData)) };
}
