import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';

/** Whether a command can run in a private mount namespace. This requires Linux, and some containers forbid it. */
export const canMount = spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'disk', tmpdir()]).status === 0;
