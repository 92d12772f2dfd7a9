// Zooming, panning and reading values with the pointer, for overlays that share a viewport.
import { useEffect, useEffectEvent, type ComponentProps, type ReactNode, type RefObject } from 'react';
import { formatNumber } from '../../../shared/format.ts';
import type { MapLayer } from './map-layer.ts';
import type { OverlayPoint, ViewportControls } from './use-viewport.ts';

export interface OverlayInteraction extends ViewportControls {
  /** The pointer's position in whichever overlay it is over. */
  cursor: OverlayPoint | null;
  setCursor: (cursor: OverlayPoint | null) => void;
  /** Whether the wheel scrolls the overlays' container, so that zooming requires Ctrl. */
  isScrollable: boolean;
}

function getRelativePoint(element: Element, { clientX, clientY }: { clientX: number; clientY: number }): OverlayPoint {
  const { left, top, width, height } = element.getBoundingClientRect();
  const clampFraction = (fraction: number): number => Math.max(0, Math.min(0.999, fraction));
  return [clampFraction((clientX - left) / width), clampFraction((clientY - top) / height)];
}

/** Returns the props that make `canvas` interactive, or none without `interaction`. */
export function usePointerInteraction(
  canvas: RefObject<HTMLCanvasElement | null>,
  interaction?: OverlayInteraction,
): ComponentProps<'canvas'> {
  const handleWheel = useEffectEvent((event: WheelEvent) => {
    if (!interaction || (interaction.isScrollable && !event.ctrlKey)) return;
    event.preventDefault();
    interaction.zoomBy(1.002 ** -event.deltaY, getRelativePoint(event.currentTarget as Element, event));
  });
  // React's wheel listeners are passive, so they cannot prevent scrolling.
  useEffect(() => {
    const element = canvas.current;
    element?.addEventListener('wheel', handleWheel, { passive: false });
    return () => element?.removeEventListener('wheel', handleWheel);
  }, [canvas]);
  if (!interaction) return {};
  return {
    style: { cursor: interaction.viewport.zoom > 1 ? 'grab' : 'crosshair' },
    onPointerDown: (event) => event.currentTarget.setPointerCapture(event.pointerId),
    onPointerMove: (event) => {
      const { clientWidth, clientHeight } = event.currentTarget;
      if (event.buttons === 1) interaction.panBy([-event.movementX / clientWidth, -event.movementY / clientHeight]);
      interaction.setCursor(getRelativePoint(event.currentTarget, event));
    },
    onPointerLeave: () => interaction.setCursor(null),
    onDoubleClick: interaction.resetViewport,
  };
}

/** Marks the cursor and shows the map's value there. */
export function CursorReadout({
  map: { values, width, height },
  interaction: { cursor, viewport },
}: {
  map: MapLayer;
  interaction: OverlayInteraction;
}): ReactNode {
  if (!cursor) return null;
  const column = Math.floor((viewport.left + cursor[0] / viewport.zoom) * width);
  const row = Math.floor((viewport.top + cursor[1] / viewport.zoom) * height);
  return (
    <div>
      <span className="probe" style={{ left: `${100 * cursor[0]}%`, top: `${100 * cursor[1]}%` }} />
      <span className="probed figures">{formatNumber(values[row * width + column])}</span>
    </div>
  );
}
