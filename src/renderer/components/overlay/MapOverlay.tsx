import { Badge, Center } from '@mantine/core';
import { useElementSize } from '@mantine/hooks';
import { useLayoutEffect, useMemo, useRef, type CSSProperties, type ReactNode } from 'react';
import type { IntensityMap } from '../../../shared/map-encoding.ts';
import { ImageLoadError } from '../ImageLoadError.tsx';
import { drawOverlay, type OverlayStyle } from './draw-overlay.ts';
import { getBackgroundKey, useOverlayLayers, type OverlayRequest } from './load-overlay.ts';
import { buildMapLayer } from './map-layer.ts';
import { CursorReadout, usePointerInteraction, type OverlayInteraction } from './pointer-interaction.tsx';

interface Props {
  request: OverlayRequest;
  /** A map that is already in memory, or null for an empty one. It replaces `request.map`. */
  intensities?: IntensityMap | null;
  overlayStyle: OverlayStyle;
  label: string;
  /** It is shown if the map is empty. */
  emptyMessage?: string;
  /** The width of the overlay divided by its height. */
  aspect: number;
  /** In CSS pixels. By default the overlay is as wide as its container. */
  width?: number;
  interaction?: OverlayInteraction;
  /** They are rendered above the map. */
  children?: ReactNode;
}

/** Shows a gaze, saliency or difference map over its image. */
export function MapOverlay({
  request,
  intensities,
  overlayStyle,
  label,
  emptyMessage = 'Empty map',
  aspect,
  width: fixedWidth,
  interaction,
  children,
}: Props): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const { ref: container, ...measuredSize } = useElementSize();
  const canvasProps = usePointerInteraction(canvas, interaction);
  const { layers, error, isCurrent } = useOverlayLayers(request);
  const map = useMemo(
    () => (intensities === undefined ? layers?.map : buildMapLayer(intensities)),
    [intensities, layers],
  );
  const size = fixedWidth === undefined ? undefined : { width: fixedWidth, height: Math.round(fixedWidth / aspect) };
  const width = Math.round((size ?? measuredSize).width * devicePixelRatio);
  const height = Math.round((size ?? measuredSize).height * devicePixelRatio);
  // The annotations and `intensities` belong to the requested image, and must not be drawn on the previous one.
  const isDrawable = layers?.backgroundKey === getBackgroundKey(request);
  useLayoutEffect(() => {
    const context = canvas.current?.getContext('2d');
    if (context && isDrawable) drawOverlay(context, { width, height }, { ...layers, map }, overlayStyle);
  }, [isDrawable, layers, map, overlayStyle, width, height]);
  const message = layers?.isOnlySubtrahendEmpty ? 'Nothing to compare with' : emptyMessage;
  return (
    <div
      ref={size ? undefined : container}
      className={interaction ? 'layers tile' : 'layers'}
      style={size ?? ({ aspectRatio: aspect, '--aspect': aspect } as CSSProperties)}
      role={error ? 'group' : 'img'}
      aria-label={label}
      aria-busy={!isCurrent || width === 0}
    >
      <canvas ref={canvas} width={width} height={height} {...canvasProps} />
      {children}
      {map === null && !error && (
        <Center>
          <Badge color="dark.8" tt="none" size={size && size.width <= 150 ? 'sm' : 'lg'} title={message}>
            {message}
          </Badge>
        </Center>
      )}
      {error && <ImageLoadError message={error.message} />}
      {interaction && map && <CursorReadout map={map} interaction={interaction} />}
    </div>
  );
}
