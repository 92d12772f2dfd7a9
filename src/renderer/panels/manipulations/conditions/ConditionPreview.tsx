import { Button, Group, Stack, Text } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type KeyboardEvent, type PointerEvent, type ReactNode } from 'react';
import { queries, type HumanBenchmarkDraft, type Stimulus } from '../../../api.ts';
import { ARROW_KEY_OFFSETS, getSvgPointerPosition } from '../../../components/pointer.ts';
import { useWorkspace } from '../../../state/workspace.ts';
import { Preview } from '../Preview.tsx';

type Rectangle = HumanBenchmarkDraft['boxes'][string];

/** Moves or resizes a box by [x, y] pixels. It is resized about its centre, so that it stays on its facial feature. */
function adjustRectangle({ left, top, width, height }: Rectangle, [x, y]: number[], isResize: boolean): Rectangle {
  const offsetX = Math.round(x);
  const offsetY = Math.round(y);
  if (!isResize) return { left: left + offsetX, top: top + offsetY, width, height };
  const paddingX = Math.max(offsetX, Math.ceil(1 - width / 2));
  const paddingY = Math.max(offsetY, Math.ceil(1 - height / 2));
  return { left: left - paddingX, top: top - paddingY, width: width + 2 * paddingX, height: height + 2 * paddingY };
}

function DraggableBox({
  name,
  rectangle,
  handleSize,
  sign,
  onChange,
}: {
  name: string;
  rectangle: Rectangle;
  handleSize: number;
  sign: number;
  onChange: (rectangle: Rectangle) => void;
}): ReactNode {
  const [drag, setDrag] = useState<{ startPoint: number[]; rectangle: Rectangle } | null>(null);
  const { left, top, width, height } = rectangle;
  const createDragHandlers = (isResize: boolean): object => ({
    onPointerDown(event: PointerEvent<SVGRectElement>) {
      event.currentTarget.setPointerCapture(event.pointerId);
      setDrag({ startPoint: getSvgPointerPosition(event), rectangle });
    },
    onPointerMove(event: PointerEvent<SVGRectElement>) {
      if (drag)
        onChange(
          adjustRectangle(
            drag.rectangle,
            getSvgPointerPosition(event).map((value, axis) => value - drag.startPoint[axis]),
            isResize,
          ),
        );
    },
    onLostPointerCapture: () => setDrag(null),
  });
  const handleKeyDown = (event: KeyboardEvent): void => {
    const arrow = ARROW_KEY_OFFSETS[event.key];
    if (!arrow) return;
    event.preventDefault();
    onChange(adjustRectangle(rectangle, event.shiftKey ? arrow : arrow.map((step) => sign * step), event.shiftKey));
  };
  const outline = { stroke: '#ffd43b', strokeWidth: 1.5, vectorEffect: 'non-scaling-stroke' };
  return (
    <g role="application" aria-label={`Box ${name}`} tabIndex={0} onKeyDown={handleKeyDown}>
      <rect
        {...outline}
        width={width}
        height={height}
        x={left}
        y={top}
        fill="transparent"
        cursor="move"
        {...createDragHandlers(false)}
      />
      <rect
        {...outline}
        x={left + width - handleSize / 2}
        y={top + height - handleSize / 2}
        width={handleSize}
        height={handleSize}
        fill="white"
        cursor="nwse-resize"
        {...createDragHandlers(true)}
      />
    </g>
  );
}

/** Shows one image in one condition, with draggable boxes. */
export function ConditionPreview({ image, condition }: { image: Stimulus; condition: string }): ReactNode {
  const {
    benchmark: { boxes: manualBoxes, seed, fit },
    changeBenchmark,
  } = useWorkspace();
  const { id, width, height } = image;
  const { data } = useQuery(
    queries.conditions.boxes.queryOptions({ input: { image: id, condition }, placeholderData: keepPreviousData }),
  );
  const boxes =
    data?.boxes.map(({ name, rectangle }) => ({
      name,
      rectangle: name in manualBoxes ? manualBoxes[name] : rectangle,
    })) ?? [];
  const setBox = (name: string, rectangle: Rectangle): void =>
    changeBenchmark({ boxes: { ...manualBoxes, [name]: rectangle } });
  const unpositionedBox = boxes.find(({ rectangle }) => !rectangle);
  const resetBoxes = (): void =>
    changeBenchmark({
      boxes: Object.fromEntries(
        Object.entries(manualBoxes).filter(([name]) => !boxes.some((box) => box.name === name)),
      ),
    });
  const defaultRectangle = { left: width >> 2, top: Math.round(0.43 * height), width: width >> 1, height: height >> 3 };
  return (
    <Stack className="fill" gap="xs">
      <div className="fill stage">
        <Preview
          label="The image in this condition"
          aspect={width / height}
          request={{ kind: 'condition', image: id, condition, boxes: manualBoxes, seed }}
        >
          <svg viewBox={`0 0 ${width} ${height}`}>
            <g transform={data?.isInverted ? `rotate(180 ${width / 2} ${height / 2})` : undefined}>
              {boxes.map(
                ({ name, rectangle }) =>
                  rectangle && (
                    <DraggableBox
                      key={name}
                      name={name}
                      rectangle={rectangle}
                      handleSize={Math.max(width, height) / 60}
                      sign={data?.isInverted ? -1 : 1}
                      onChange={(moved) => setBox(name, moved)}
                    />
                  ),
              )}
            </g>
          </svg>
        </Preview>
      </div>
      <Group gap="xs" wrap="nowrap" justify="center" h={36}>
        <Text size="xs" c={unpositionedBox ? 'var(--bad)' : 'dimmed'}>
          {unpositionedBox
            ? 'This image has no landmarks to centre the box on.'
            : boxes.length > 0
              ? `${boxes.map(({ rectangle }) => `${rectangle?.width} × ${rectangle?.height}`).join(' and ')} px. Drag the box or its corner, or use the arrow keys and Shift. Left is the image’s left.`
              : `${width} × ${height} px. Networks see all of it, ${fit === 'whole' ? 'at this aspect ratio' : 'scaled to a square'}.`}
        </Text>
        {unpositionedBox && (
          <Button size="xs" flex="none" onClick={() => setBox(unpositionedBox.name, defaultRectangle)}>
            Place it by hand
          </Button>
        )}
        {boxes.some(({ name }) => name in manualBoxes) && (
          <Button size="xs" flex="none" variant="default" onClick={resetBoxes}>
            Follow the landmarks
          </Button>
        )}
      </Group>
    </Stack>
  );
}
