import { Flex, Modal, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { DrillDownQuery } from '../../../shared/figures/spec.ts';
import { queries } from '../../api.ts';
import { ImageChooser } from '../../components/ImageChooser.tsx';
import { Pending } from '../../components/Pending.tsx';
import { formatCount, formatNumber } from '../../../shared/format.ts';
import { useWorkspace, type AnyStudy } from '../../state/workspace.ts';

export function DrillDownDialog({
  study: { name, fit },
  query,
  onClose,
}: {
  study: AnyStudy;
  query: DrillDownQuery;
  onClose: () => void;
}): ReactNode {
  const { goTo } = useWorkspace();
  const { data, error } = useQuery(
    queries.studies.drillDown.queryOptions({ input: { study: name, drillDown: query } }),
  );
  return (
    <Modal opened onClose={onClose} title={query.title} size={940} centered>
      <Flex direction="column" gap="xs" h="min(560px, 70vh)">
        {data ? (
          <>
            <Text size="sm" c="dimmed">
              {formatCount(data.images.length, 'test image')}, by {data.measure}, the highest first. Click one to see
              its maps.
            </Text>
            <ImageChooser
              layout={fit === 'crop' ? 'squares' : 'grid'}
              images={data.images}
              caption={({ value }) => formatNumber(value)}
              onOpen={() => goTo('Saliency')}
            />
          </>
        ) : (
          <Pending error={error} />
        )}
      </Flex>
    </Modal>
  );
}
