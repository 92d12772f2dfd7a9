// Previews one trial of each block, screen by screen and to scale, with the task runner's painter.
import { SimpleGrid, Stack, Text } from '@mantine/core';
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from 'react';
import type { TaskScript } from '../../api.ts';
import { formatCount } from '../../../shared/format.ts';
import { loadBitmap, loadChoiceIcons } from '../../runner/bitmaps.ts';
import { TrialPainter } from '../../runner/painter.ts';

const CANVAS_WIDTH_PX = 720;

interface FrameProps {
  script: TaskScript;
  title: string;
  /** Loads the frame's images, and resolves to a function that draws the frame. */
  prepare: () => Promise<(painter: TrialPainter) => void>;
}

function Frame({ script, title, prepare }: FrameProps): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [drawnScript, setDrawnScript] = useState<TaskScript | null>(null);
  const scale = CANVAS_WIDTH_PX / script.screen.width;
  const prepareFrame = useEffectEvent(prepare);
  useEffect(() => {
    const controller = new AbortController();
    void prepareFrame().then((draw) => {
      const context = canvas.current?.getContext('2d');
      if (!context || controller.signal.aborted) return;
      context.setTransform(scale, 0, 0, scale, 0, 0);
      context.imageSmoothingQuality = 'high';
      draw(new TrialPainter(context, script));
      setDrawnScript(script);
    });
    return () => controller.abort();
  }, [script, scale]);
  return (
    <Stack gap={2} role="img" aria-label={title} aria-busy={drawnScript !== script}>
      <canvas
        ref={canvas}
        width={CANVAS_WIDTH_PX}
        height={Math.floor(scale * script.screen.height)}
        style={{ width: '100%', borderRadius: 6, background: '#808080' }}
      />
      <Text size="xs" c="dimmed">
        {title}
      </Text>
    </Stack>
  );
}

export function Storyboard({ script, trialsInBlocks }: { script: TaskScript; trialsInBlocks: number[] }): ReactNode {
  const { design, screen, trials } = script;
  const timeLimitText = design.answerMs === null ? '' : `, for up to ${design.answerMs} ms`;
  const isScreenAssumed = design.screen.widthCm === undefined || design.screen.distanceCm === undefined;
  const createImagePreparer =
    (
      stimulus: { stimulus: Parameters<typeof loadBitmap>[0]; bounds: TaskScript['choices'][number]['bounds'] },
      isImage: boolean,
    ) =>
    async () => {
      const bitmap = await loadBitmap(stimulus.stimulus);
      return (painter: TrialPainter) => painter.drawImage(bitmap, stimulus.bounds, isImage);
    };
  const prepareChoices = async (): Promise<(painter: TrialPainter) => void> => {
    const icons = await loadChoiceIcons(script);
    return (painter) =>
      painter.drawChoices(icons, design.answerBy === 'mouse' ? [screen.width / 2, screen.height / 2] : null);
  };
  return (
    <>
      {trials.map(({ image, mask, imageMs, maskMs }, blockIndex) => (
        <Stack key={blockIndex} gap={6} flex="none">
          <Text size="sm" fw={600} className="message">
            Block “{design.blocks[blockIndex].name}”: {formatCount(trialsInBlocks[blockIndex], 'trial')}
          </Text>
          <SimpleGrid cols={trials.length === 1 ? 2 : 3} spacing="xs" verticalSpacing="xs">
            {trials.length === 1 && design.crossMs > 0 && (
              <Frame
                script={script}
                title={`Cross, ${design.crossMs} ms`}
                prepare={() => Promise.resolve((painter) => painter.drawCross())}
              />
            )}
            <Frame
              script={script}
              title={`Image, ${image.bounds.width} × ${image.bounds.height} px, ${imageMs === null ? `until the answer${timeLimitText}` : `${imageMs} ms`}`}
              prepare={createImagePreparer(image, true)}
            />
            {mask && <Frame script={script} title={`Mask, ${maskMs} ms`} prepare={createImagePreparer(mask, false)} />}
            {imageMs !== null && <Frame script={script} title={`Answer${timeLimitText}`} prepare={prepareChoices} />}
          </SimpleGrid>
        </Stack>
      ))}
      <Text size="xs" c="dimmed">
        To scale on {isScreenAssumed ? 'an assumed' : 'the last'} screen: {screen.width} × {screen.height} px,{' '}
        {screen.widthCm} cm wide, at {screen.distanceCm} cm. You give the real one when a session starts. Times are
        rounded to its frames.
      </Text>
    </>
  );
}
