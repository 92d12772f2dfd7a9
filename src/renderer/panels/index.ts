import {
  IconChartDots,
  IconEye,
  IconFlame,
  IconFocus2,
  IconHandClick,
  IconLayoutDashboard,
  IconPhoto,
  IconSchool,
  type Icon,
} from '@tabler/icons-react';
import type { ComponentType } from 'react';
import type { ProjectOverview } from '../api.ts';
import { formatCount } from '../../shared/format.ts';
import type { PanelName } from '../state/workspace.ts';
import { GazePanel } from './gaze/GazePanel.tsx';
import { ManipulationsPanel } from './manipulations/ManipulationsPanel.tsx';
import { OverviewPanel } from './overview/OverviewPanel.tsx';
import { SaliencyPanel } from './saliency/SaliencyPanel.tsx';
import { StatisticsPanel } from './statistics/StatisticsPanel.tsx';
import { StimuliPanel } from './stimuli/StimuliPanel.tsx';
import { TasksPanel } from './tasks/TasksPanel.tsx';
import { TrainingPanel } from './training/TrainingPanel.tsx';

interface PanelEntry {
  icon: Icon;
  component: ComponentType;
  formatStatus?: (counts: ProjectOverview['counts']) => string;
}

export const PANELS: Record<PanelName, PanelEntry> = {
  Overview: { icon: IconLayoutDashboard, component: OverviewPanel },
  Stimuli: {
    icon: IconPhoto,
    component: StimuliPanel,
    formatStatus: ({ images: imageCount }) => formatCount(imageCount, 'image'),
  },
  Tasks: { icon: IconHandClick, component: TasksPanel },
  Gaze: {
    icon: IconEye,
    component: GazePanel,
    formatStatus: ({ participants: participantCount }) => formatCount(participantCount, 'participant'),
  },
  Manipulations: { icon: IconFocus2, component: ManipulationsPanel },
  Training: {
    icon: IconSchool,
    component: TrainingPanel,
    formatStatus: ({ studies: studyCount }) => formatCount(studyCount, 'study', 'studies'),
  },
  Saliency: { icon: IconFlame, component: SaliencyPanel },
  Statistics: { icon: IconChartDots, component: StatisticsPanel },
};
