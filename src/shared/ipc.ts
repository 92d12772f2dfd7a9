// IPC calls are serialized as text, and pass from the window to the shell and from the shell to the core.

/** A message between the shell and the core. Each caller has a `channel`, which a `data` of null closes. */
export interface IpcMessage {
  channel: number;
  data: string | null;
}

export type FileKind = 'project' | 'table' | 'tables' | 'gaze' | 'weights' | 'annotations' | 'directory';

export type SaveDialogKind = 'weights' | 'figure' | 'image';

export type CommandName =
  | 'new'
  | 'open'
  | 'close'
  | 'save-as'
  | 'pack'
  | 'merge'
  | 'compact'
  | 'recover'
  | 'import-images'
  | 'import-gaze'
  | 'import-responses'
  | 'import-model'
  | 'export'
  | 'undo'
  | 'redo'
  | 'panel'
  | 'manual';

export interface MenuState {
  available: CommandName[];
  /** Paths of projects. */
  recent: string[];
  panels: string[];
}

/** `width` and `height` are in physical pixels. */
export interface DisplayInfo {
  id: number;
  label: string;
  width: number;
  height: number;
  hz: number;
  /** Whether the main window is on it. */
  hasMainWindow: boolean;
}

/** A request whose session is null is a trial run, which records nothing. */
export interface RunRequest {
  task: string;
  sessionId: string | null;
  display: number;
}

/** The window's complete interface to the shell. The preload script provides it as `window.likeness`. */
export interface Bridge {
  send(data: string): void;
  onMessage(listener: (data: string) => void): void;
  /** Opens the system's file dialog. Returns no paths if it is cancelled. */
  choose(kind: FileKind, title: string): Promise<string[]>;
  chooseNewProject(): Promise<string | null>;
  /** Asks for the path of a project that is derived from another. */
  chooseCopy(title: string, suggestedPath: string): Promise<string | null>;
  chooseSavePath(kind: SaveDialogKind, suggestedName: string): Promise<string | null>;
  /** Returns the project that the app was started with (on the first call only), and the path for the demo project. */
  getStartupPaths(): Promise<{ project: string | null; demo: string }>;
  getFilePath(file: File): string;
  /** `synchronised` is whether the graphics card paces the frames. */
  listDisplays(): Promise<{ listDisplays: DisplayInfo[]; synchronised: boolean }>;
  /** Opens the runner, and settles when it has closed. */
  runTask(request: RunRequest): Promise<void>;
  stopTask(): void;
  setMenu(state: MenuState): void;
  onCommand(listener: (name: CommandName, argument?: string) => void): void;
  /** The window closes when `saveEdits` has settled. */
  onClosing(saveEdits: () => Promise<void>): void;
}
