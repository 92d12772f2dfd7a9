import type { ReactNode } from 'react';
import { FONT_FAMILY } from './style.ts';

interface Props {
  fixations: { x: number; y: number; duration: number }[];
  /** The length, in SVG user units, that scales the circles, lines and text. */
  unit: number;
  numbered: boolean;
  joined: boolean;
}

/** Draws each fixation as a circle whose area is proportional to its duration. Must be inside an SVG. */
export function FixationMarkers({ fixations, unit, numbered, joined }: Props): ReactNode {
  const validFixations = fixations.filter(({ x, y }) => !Number.isNaN(x + y));
  return (
    <g stroke="white" strokeWidth={(numbered ? 0.25 : 0.12) * unit}>
      {joined && (
        <polyline fill="none" stroke="#22b8cf" points={validFixations.map(({ x, y }) => `${x},${y}`).join(' ')} />
      )}
      {validFixations.map(({ x, y, duration }, index) => (
        <g key={index}>
          <circle
            cx={x}
            cy={y}
            r={unit * (numbered ? 2.4 : 0.6) * Math.sqrt(Math.min(duration, 1000) / 200)}
            fill="#0b7285"
            fillOpacity={numbered ? 0.8 : 0.5}
          />
          {numbered && (
            <text x={x} y={y} dy="0.35em" fontSize={2.4 * unit} fill="white" stroke="none" textAnchor="middle">
              {index + 1}
            </text>
          )}
        </g>
      ))}
    </g>
  );
}

interface ScanpathLayerProps {
  /** A single scanpath is numbered and joined. */
  scanpaths: Pick<Props, 'fixations'>[];
  /** The part of the image that the layer covers, in the image's pixels. */
  region: { left: number; top: number; width: number; height: number };
  watermark?: string;
}

/** Draws fixations over an image, in the window and in saved files. */
export function ScanpathLayer({ scanpaths, region, watermark }: ScanpathLayerProps): ReactNode {
  const { left, top, width, height } = region;
  const unit = Math.sqrt(width * height) / 100;
  const isSingle = scanpaths.length === 1;
  return (
    <svg
      xmlns="http://www.w3.org/2000/svg"
      width={width}
      height={height}
      viewBox={`${left} ${top} ${width} ${height}`}
      fontFamily={FONT_FAMILY}
      aria-hidden
    >
      {scanpaths.map(({ fixations }, index) => (
        <FixationMarkers key={index} fixations={fixations} unit={unit} numbered={isSingle} joined={isSingle} />
      ))}
      {watermark && (
        <text
          x={left + unit}
          y={top + 4 * unit}
          fontSize={3.5 * unit}
          fill="white"
          stroke="black"
          strokeWidth={0.5 * unit}
          paintOrder="stroke"
        >
          {watermark}
        </text>
      )}
    </svg>
  );
}
