import { Button } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { queries } from '../../api.ts';
import { NeedsImages } from '../../components/NextStep.tsx';
import { Panel } from '../../components/Panel.tsx';
import { RecipeChoice } from '../../components/RecipeChoice.tsx';
import { Conditions } from '../../panels/manipulations/conditions/Conditions.tsx';
import { useWorkspace } from '../../state/workspace.ts';

export function ConditionsPanel(): ReactNode {
  const { images, benchmark, changeBenchmark } = useWorkspace();
  const paperPreset = useQuery(queries.studies.choices.queryOptions()).data?.presets[benchmark.recipe].paper;
  const isChanged =
    paperPreset &&
    (String(paperPreset.conditions) !== String(benchmark.conditions) || Object.keys(benchmark.boxes).length > 0);
  const resetButton = isChanged && (
    <Button
      variant="default"
      onClick={() => changeBenchmark({ conditions: paperPreset.conditions, boxes: {}, rankBy: [] })}
    >
      Restore the defaults
    </Button>
  );
  return (
    <Panel
      title="Manipulations"
      lead="What the networks are tested on."
      actions={
        <>
          {resetButton}
          <RecipeChoice />
        </>
      }
      next={images.length > 0 && 'Training'}
    >
      {images.length > 0 ? <Conditions /> : <NeedsImages />}
    </Panel>
  );
}
