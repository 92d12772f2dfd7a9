// Blocks the real workers at a chosen task, so that a test can kill or cancel there without racing the work.
import { chmodSync, globSync, renameSync, rmSync } from 'node:fs';
import type { TestWorkspace } from './workspace.ts';
import { waitUntil } from './processes.ts';

export class WorkerGate {
  private readonly workspace: TestWorkspace;
  private readonly originalEnv: TestWorkspace['env'];

  /** Applies to the processes that `workspace` starts until the gate is disposed of. */
  constructor(workspace: TestWorkspace) {
    this.workspace = workspace;
    this.originalEnv = workspace.env;
    const nodeOptions = `--import=${new URL('worker-gate-preload.ts', import.meta.url).href}`;
    // Playwright starts Electron without NODE_OPTIONS, so the window's core gets them from this script.
    const nodeScript = workspace.write(
      'gate/node',
      '#!/bin/sh\nNODE_OPTIONS="$WORKER_GATE_OPTIONS" exec "$WORKER_GATE_NODE" "$@"\n',
    );
    chmodSync(nodeScript, 0o755);
    workspace.env = {
      ...workspace.env,
      NODE_OPTIONS: nodeOptions,
      LIKENESS_NODE: nodeScript,
      WORKER_GATE_OPTIONS: nodeOptions,
      WORKER_GATE_NODE: process.execPath,
      WORKER_GATE_DIRECTORY: workspace.path('gate'),
    };
    this.open();
  }

  /** Blocks each worker that is assigned `task`: before it starts, or once it has saved a checkpoint. */
  closeAt(task: string, { afterCheckpoint = false } = {}): void {
    this.writeRule({ task, afterCheckpoint });
  }

  open(): void {
    this.writeRule(null);
  }

  /** Returns the process id of the next worker to be blocked. */
  async waitForWorker(): Promise<number> {
    const name = await waitUntil(() => this.listMarkers()[0]);
    rmSync(this.workspace.path('gate', name));
    return parseInt(name);
  }

  [Symbol.dispose](): void {
    this.open();
    this.workspace.env = this.originalEnv;
  }

  private listMarkers(): string[] {
    return globSync('*.blocked', { cwd: this.workspace.path('gate') });
  }

  private writeRule(rule: object | null): void {
    renameSync(this.workspace.write('gate/rule.tmp', JSON.stringify(rule)), this.workspace.path('gate/rule.json'));
    for (const name of this.listMarkers()) rmSync(this.workspace.path('gate', name));
  }
}
