import { useQuery } from '@tanstack/react-query';
import { lazy, Suspense, useState, type ReactNode } from 'react';
import { bridge, queries } from './api.ts';
import { JobConfirmation } from './components/JobConfirmation.tsx';
import { DownloadPrompt } from './components/DownloadPrompt.tsx';
import { Notices } from './components/Notices.tsx';
import { Pending } from './components/Pending.tsx';
import { NormalisationPrompt } from './system/NormalisationPrompt.tsx';
import { ExclusiveJobDialog, RecoveryDialog } from './project/FileDialogs.tsx';
import { StartScreen } from './StartScreen.tsx';
import { useCommand } from './state/commands.ts';
import { runWithErrorNotice } from './state/notices.ts';
import { openProject } from './state/projects.ts';
import { useAppCommands } from './state/use-app-commands.ts';
import { WorkspaceLoader } from './Workspace.tsx';

const Manual = lazy(() => import('./help/Manual.tsx'));

const startingPaths = bridge.getStartupPaths();
runWithErrorNotice(async () => {
  const { project } = await startingPaths;
  if (project) await openProject(project, 'write');
});

export function App(): ReactNode {
  const { data: overview, error } = useQuery(queries.project.overview.queryOptions());
  const [manualPage, setManualPage] = useState<string | null>(null);
  useAppCommands();
  useCommand('manual', (address = 'user-guide') => setManualPage(address));
  return (
    <>
      {overview === undefined && <Pending error={error} />}
      {overview === null && <StartScreen getDemoPath={async () => (await startingPaths).demo} />}
      {overview && <WorkspaceLoader key={overview.path} overview={overview} />}
      <ExclusiveJobDialog />
      <JobConfirmation />
      <DownloadPrompt />
      <NormalisationPrompt />
      <RecoveryDialog />
      <Suspense>{manualPage !== null && <Manual address={manualPage} onClose={() => setManualPage(null)} />}</Suspense>
      <Notices />
    </>
  );
}
