import { ActionIcon, Group, Slider } from '@mantine/core';
import { IconPlayerPause, IconPlayerPlay } from '@tabler/icons-react';
import { useEffect, useEffectEvent, useState, type ReactNode } from 'react';

const PLAYBACK_INTERVAL_MS = 350;

export function formatTimeWindow(
  windowMs: [number, number] | undefined,
  { gazeMs, protocol }: { gazeMs: number; protocol: string | null },
): string {
  if (windowMs) return `${windowMs.map(Math.round).join(' to ')} ms`;
  return protocol ? 'Whole viewing time' : `All ${gazeMs} ms`;
}

/** Returns [start, end] in ms of the window with the 1-based number `step`, or undefined for step 0 (all of `gazeMs`). */
export function getTimeWindowMs(
  step: number,
  { gazeMs, windows }: { gazeMs: number; windows: number },
): [number, number] | undefined {
  return step > 0 ? [((step - 1) * gazeMs) / windows, (step * gazeMs) / windows] : undefined;
}

export function TimeSlider({
  step,
  steps,
  onChange,
}: {
  step: number;
  steps: number;
  onChange: (step: number) => void;
}): ReactNode {
  const [isPlaying, setIsPlaying] = useState(false);
  const advanceStep = useEffectEvent(() => onChange((step % steps) + 1));
  useEffect(() => {
    const timer = isPlaying ? setInterval(advanceStep, PLAYBACK_INTERVAL_MS) : undefined;
    return () => clearInterval(timer);
  }, [isPlaying]);
  const PlaybackIcon = isPlaying ? IconPlayerPause : IconPlayerPlay;
  return (
    <Group gap="xs" wrap="nowrap">
      <ActionIcon
        variant="default"
        size={26}
        aria-label={isPlaying ? 'Pause' : 'Play'}
        onClick={() => setIsPlaying(!isPlaying)}
      >
        <PlaybackIcon size={15} />
      </ActionIcon>
      <Slider
        className="fill"
        size="sm"
        thumbSize={16}
        label={null}
        thumbLabel="Time window"
        max={steps}
        value={step}
        onChange={(selectedStep) => {
          setIsPlaying(false);
          onChange(selectedStep);
        }}
      />
    </Group>
  );
}
