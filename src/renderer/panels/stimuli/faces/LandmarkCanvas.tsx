import { Button, Group, SegmentedControl, Stack, Text } from '@mantine/core';
import { useElementSize, useHotkeys } from '@mantine/hooks';
import { useState, type KeyboardEvent, type PointerEvent, type ReactNode } from 'react';
import { api, buildImageUrl, type Landmarks, type Stimulus } from '../../../api.ts';
import { ARROW_KEY_OFFSETS, getSvgPointerPosition } from '../../../components/pointer.ts';
import { Zoom } from '../../../components/Zoom.tsx';
import { useCommand } from '../../../state/commands.ts';
import { saveEdit } from '../../../state/edits.ts';
import { useWorkspace } from '../../../state/workspace.ts';

type Point = Landmarks['points'][number];

const TOOLS = { points: 'Move points', all: 'Fit all by the pupils' };
const MAX_ZOOM = 12;

const computeDistance = ([ax, ay]: Point, [bx, offset]: Point): number => Math.hypot(bx - ax, offset - ay);

/**
 * Moves the point at `draggedIndex` by (`dx`, `dy`). Neighbours within `influenceRadius`, in units of the distance
 * between the pupils, move too, with a weight that falls off with their distance.
 */
function movePoints(points: Point[], draggedIndex: number, [dx, dy]: Point, influenceRadius: number): Point[] {
  const radius = influenceRadius * computeDistance(points[0], points[1]);
  return points.map((point, index) => {
    const distance = computeDistance(point, points[draggedIndex]) / radius;
    const weight = index === draggedIndex ? 1 : distance < 1 ? Math.cos((distance * Math.PI) / 2) ** 2 : 0;
    return [point[0] + weight * dx, point[1] + weight * dy];
  });
}

/** Shows a face with its landmarks, which can be dragged, or selected and moved with the arrow keys. */
export function LandmarkCanvas({
  image,
  saved,
  influenceRadius,
}: {
  image: Stimulus;
  saved: Landmarks | null;
  influenceRadius: number;
}): ReactNode {
  const { readOnly } = useWorkspace();
  const [tool, setTool] = useState<keyof typeof TOOLS>('points');
  const [zoom, setZoom] = useState(1);
  const [selectedIndex, setSelectedIndex] = useState(0);
  const [history, setHistory] = useState<Point[][]>([]);
  // An optimistic edit, which is shown until `saved` changes from `base`.
  const [edit, setEdit] = useState<{ base: Landmarks | null; points: Point[] } | null>(null);
  const [drag, setDrag] = useState<{ from: Point; points: Point[] } | null>(null);
  const { ref: imageRef, width: displayWidth } = useElementSize<HTMLImageElement>();
  const points = edit && (drag || edit.base === saved) ? edit.points : (saved?.points ?? []);
  const lines = saved?.lines ?? [];
  const screenPixelSize = image.width / (displayWidth || image.width);

  const savePoints = (newPoints: Point[], pupils?: Point[]): void => {
    setEdit({ base: saved, points: newPoints });
    saveEdit(() =>
      api.landmarks
        .save({ image: image.id, landmarks: { points: newPoints, lines }, pupils })
        .catch((error: unknown) => {
          setEdit(null);
          throw error;
        }),
    );
  };
  const commitMove = (before: Point[], after: Point[]): void => {
    if (after.every((point, index) => computeDistance(point, before[index]) === 0)) return;
    setHistory([...history, before]);
    if (tool === 'all') savePoints(before, after.slice(0, 2));
    else savePoints(after);
  };
  const undo = (): void => {
    if (history.length > 0 && saved) savePoints(history[history.length - 1]);
    setHistory(history.slice(0, -1));
  };
  useHotkeys([['mod+Z', undo]]);
  useCommand('undo', undo);

  const movablePoints = tool === 'all' ? points.slice(0, 2) : points;
  const moveSelectedPoint = (startPoints: Point[], offset: Point): Point[] =>
    movePoints(startPoints, selectedIndex, offset, tool === 'all' ? 0 : influenceRadius);
  const startDrag = (event: PointerEvent<SVGSVGElement>): void => {
    const position = getSvgPointerPosition(event);
    const distances = movablePoints.map((point) => computeDistance(point, position));
    if (event.button !== 0 || readOnly || !(Math.min(...distances) < 24 * screenPixelSize)) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    setSelectedIndex(distances.indexOf(Math.min(...distances)));
    setEdit({ base: saved, points });
    setDrag({ from: position, points });
  };
  const updateDrag = (event: PointerEvent<SVGSVGElement>): void => {
    const [x, y] = getSvgPointerPosition(event);
    if (drag) setEdit({ base: saved, points: moveSelectedPoint(drag.points, [x - drag.from[0], y - drag.from[1]]) });
  };
  const endDrag = (): void => {
    if (drag) commitMove(drag.points, points);
    setDrag(null);
  };
  const handleKeyDown = (event: KeyboardEvent): void => {
    const arrow = ARROW_KEY_OFFSETS[event.key];
    const step = { ',': -1, '.': 1 }[event.key];
    if (movablePoints.length === 0 || (!arrow && !step)) return;
    event.preventDefault();
    if (step) setSelectedIndex((selectedIndex + step + movablePoints.length) % movablePoints.length);
    if (arrow && !readOnly)
      commitMove(points, moveSelectedPoint(points, event.shiftKey ? [5 * arrow[0], 5 * arrow[1]] : arrow));
  };

  return (
    <Stack className="fill" gap="xs">
      <Group gap="xs">
        <SegmentedControl
          size="xs"
          aria-label="Tool"
          data={(Object.keys(TOOLS) as (keyof typeof TOOLS)[]).map((value) => ({ value, label: TOOLS[value] }))}
          value={tool}
          onChange={(value) => [setTool(value), setSelectedIndex(0)]}
        />
        <Button size="xs" variant="default" ml="auto" disabled={history.length === 0} data-repeatable onClick={undo}>
          Undo
        </Button>
      </Group>
      <Zoom
        aspect={image.width / image.height}
        zoom={zoom}
        onZoom={(factor) => setZoom(Math.max(1, Math.min(MAX_ZOOM, zoom * factor)))}
      >
        <img
          ref={imageRef}
          alt={image.path}
          draggable={false}
          src={buildImageUrl({ kind: 'whole', image: image.id, size: 2048 })}
        />
        <svg
          viewBox={`0 0 ${image.width} ${image.height}`}
          role="application"
          aria-label="Landmarks"
          tabIndex={0}
          style={{ cursor: drag ? 'grabbing' : 'crosshair', outline: 'none' }}
          onPointerDown={startDrag}
          onPointerMove={updateDrag}
          onPointerUp={endDrag}
          onKeyDown={handleKeyDown}
        >
          <path
            d={lines.map((line) => `M${line.map((index) => points[index].join(' ')).join('L')}`).join('')}
            fill="none"
            stroke="#22b8cf"
            strokeWidth={screenPixelSize}
          />
          {points.map(([x, y], index) => (
            <circle
              key={index}
              cx={x}
              cy={y}
              r={(index === selectedIndex ? 4.5 : index < 2 ? 3.5 : 2.2) * screenPixelSize}
              fill={index === selectedIndex ? '#ffd43b' : index < 2 ? '#f03e3e' : '#66d9e8'}
              stroke="#212529"
              strokeWidth={0.6 * screenPixelSize}
            />
          ))}
        </svg>
      </Zoom>
      <Text size="xs" c="dimmed">
        {!saved
          ? 'This image has no landmarks. Start from a copy or a template, on the right.'
          : tool === 'all'
            ? 'Drag each of the two large points onto its pupil, and the rest follow.'
            : `Point ${selectedIndex}. Drag a point, or nudge it with the arrow keys · comma and full stop choose the next · wheel zooms`}
      </Text>
    </Stack>
  );
}
