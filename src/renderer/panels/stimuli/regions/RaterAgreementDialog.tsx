import { Anchor, Modal, Stack, Table, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { queries } from '../../../api.ts';
import { Pending } from '../../../components/Pending.tsx';
import { formatNumber } from '../../../../shared/format.ts';
import { useWorkspace } from '../../../state/workspace.ts';

export const formatRaterName = (rater: string): string => rater || 'an unnamed rater';

export function RaterAgreementDialog({
  onClose,
  onRegion,
}: {
  onClose: () => void;
  onRegion: (name: string) => void;
}): ReactNode {
  const { images, chooseImage } = useWorkspace();
  const { data, error } = useQuery(queries.regions.agreement.queryOptions());
  const renderBody = ({ pairs, worst }: NonNullable<typeof data>): ReactNode => (
    <Stack gap="xs">
      <Table
        aria-label="Agreement"
        data={{
          head: ['Region', 'Raters', 'Images', 'Mean Dice', 'κ, on presence'],
          body: pairs.map(({ region, raters, images: imageCount, dice, kappa }) => [
            region,
            raters.map(formatRaterName).join(', '),
            imageCount,
            formatNumber(dice),
            formatNumber(kappa),
          ]),
        }}
      />
      <Text size="xs" c="dimmed">
        {pairs.length === 0
          ? 'No image has been rated by two raters yet.'
          : 'On the images that both have rated. Dice is 1 for equal masks, and 0 for ones that do not touch. κ is Cohen’s, on whether the region is there at all.'}
      </Text>
      {worst.length > 0 && (
        <Text size="sm" fw={600}>
          Least agreement
        </Text>
      )}
      {worst.map(({ image, region, dice }, index) => (
        <Anchor
          key={index}
          component="button"
          size="sm"
          ta="left"
          onClick={() => [chooseImage(image), onRegion(region), onClose()]}
        >
          {images.find(({ id }) => id === image)?.path}, {region}: Dice {formatNumber(dice)}
        </Anchor>
      ))}
    </Stack>
  );
  return (
    <Modal opened onClose={onClose} title="Raters’ agreement" size="lg" centered>
      {data ? renderBody(data) : <Pending error={error} />}
    </Modal>
  );
}
