import { MultiSelect } from '@mantine/core';
import type { ReactNode } from 'react';
import { api, type GuidedFocusDraft } from '../../api.ts';
import { useIsStudyQueued } from '../../state/live.ts';
import { runWithErrorNotice } from '../../state/notices.ts';
import { useWorkspace } from '../../state/workspace.ts';
import { listSubgroupColumns } from '../subgroup-columns.ts';

export function SubgroupSelect({ study }: { study: GuidedFocusDraft }): ReactNode {
  const { images, readOnly, draft, changeDraft } = useWorkspace();
  const columns = listSubgroupColumns(images, study.set);
  const isQueued = useIsStudyQueued(study.name);
  const runWithSubgroups = async (splitBy: string[]): Promise<void> => {
    if (draft.name === study.name) changeDraft({ splitBy });
    await api.studies.run({ ...study, splitBy });
  };
  if (columns.length === 0) return null;
  return (
    <MultiSelect
      size="xs"
      ml="auto"
      mb={4}
      w={240}
      aria-label="Also split by"
      placeholder="Also split by…"
      data={columns}
      value={study.splitBy}
      disabled={readOnly || isQueued}
      onChange={(selected) => runWithErrorNotice(() => runWithSubgroups(selected))}
    />
  );
}
