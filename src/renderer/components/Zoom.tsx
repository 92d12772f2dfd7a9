import { useEffect, useEffectEvent, useLayoutEffect, useRef, type ReactNode } from 'react';

interface Props {
  aspect: number;
  /** At 1, the full image fits. */
  zoom: number;
  onZoom: (factor: number) => void;
  children: ReactNode;
}

/** The wheel zooms about the pointer. The scroll bars and the middle button pan the image. */
export function Zoom({ aspect, zoom, onZoom, children }: Props): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);

  /** The screen point that zooming keeps fixed, and its position as fractions of the image's width and height. */
  const anchor = useRef<{ x: number; y: number; xFraction: number; yFraction: number }>(null);
  const setAnchor = (x: number, y: number): void => {
    const box = content.current?.getBoundingClientRect();
    if (box) anchor.current = { x, y, xFraction: (x - box.left) / box.width, yFraction: (y - box.top) / box.height };
  };
  const handleWheel = useEffectEvent((event: WheelEvent) => {
    event.preventDefault();
    setAnchor(event.clientX, event.clientY);
    onZoom(1.002 ** -event.deltaY);
  });
  useEffect(() => {
    const element = frame.current;
    element?.addEventListener('wheel', handleWheel, { passive: false });
    return () => element?.removeEventListener('wheel', handleWheel);
  }, [frame]);
  useLayoutEffect(() => {
    const box = content.current?.getBoundingClientRect();
    const frameBox = frame.current?.getBoundingClientRect();
    if (!box || !frameBox) return;
    const centre = {
      x: frameBox.left + frameBox.width / 2,
      y: frameBox.top + frameBox.height / 2,
      xFraction: 0.5,
      yFraction: 0.5,
    };
    const { x, y, xFraction, yFraction } = anchor.current ?? centre;
    frame.current?.scrollBy(box.left + xFraction * box.width - x, box.top + yFraction * box.height - y);
  }, [zoom, frame, content]);

  return (
    // The size is set in CSS, because a measured size would arrive frames late and move the image under the pointer.
    <div className="fill" style={{ position: 'relative', containerType: 'size' }}>
      <div
        ref={frame}
        className="zoom mantine-focus-auto"
        style={{ overflow: zoom > 1 ? 'auto' : 'hidden' }}
        role="group"
        aria-label="Drawing area"
        tabIndex={0}
        onPointerMove={({ buttons, movementX, movementY, clientX, clientY }) => {
          if (buttons === 4) frame.current?.scrollBy(-movementX, -movementY);
          setAnchor(clientX, clientY);
        }}
      >
        <div
          ref={content}
          className="layers"
          style={{ width: `calc(${zoom} * min(100cqw, 100cqh * ${aspect}))`, aspectRatio: aspect }}
        >
          {children}
        </div>
      </div>
    </div>
  );
}
