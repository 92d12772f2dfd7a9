// A copy of the build whose TensorFlow binding cannot be loaded.
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { root, type TestWorkspace } from './workspace.ts';

const PACKAGE = 'node_modules/@tensorflow/tfjs-node-gpu';
const BINDING = `${PACKAGE}/lib/napi-v8/tfjs_binding.node`;

/** Makes the workspace's commands run a copy of the build that has no native binding. */
export function copyBuildWithoutBinding(workspace: TestWorkspace) {
  const app = workspace.path('app');
  const linkAllExcept = (directory: string, ...excludedNames: string[]) => {
    mkdirSync(join(app, directory), { recursive: true });
    for (const name of readdirSync(join(root, directory)).filter((entryName) => !excludedNames.includes(entryName)))
      symlinkSync(join(root, directory, name), join(app, directory, name));
  };
  linkAllExcept('node_modules', '@tensorflow');
  linkAllExcept('node_modules/@tensorflow', 'tfjs-node-gpu');
  linkAllExcept(PACKAGE, 'dist', 'lib', 'package.json');
  for (const path of ['out', 'package.json', `${PACKAGE}/dist`, `${PACKAGE}/package.json`])
    cpSync(join(root, path), join(app, path), { recursive: true });
  workspace.command = [process.execPath, join(app, 'out', 'main', 'cli.js')];
  // Hide the GPUs, because the engine would fall back to one.
  Object.assign(workspace.env, { VK_DRIVER_FILES: workspace.path('none'), CUDA_VISIBLE_DEVICES: '' });
  return {
    app,
    /** Restores the whole binding, or only its first `byteCount` bytes, as an interrupted copy would. */
    restoreBinding: (byteCount?: number) =>
      workspace.write(`app/${BINDING}`, readFileSync(join(root, BINDING)).subarray(0, byteCount)),
    removeTensorFlow: () => rmSync(join(app, 'node_modules/@tensorflow'), { recursive: true }),
  };
}
