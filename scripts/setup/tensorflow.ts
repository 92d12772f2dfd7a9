import { copyFileSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { origin, root, toolchain } from './paths.ts';
import { createCondaEnvironment, hasMicromamba, runNpm, runProgram } from './programs.ts';
import { logMessage, runStage } from './stages.ts';

const LIBRARY = 'libtensorflow=2.19.1';
const packageDirectory = join(root, 'node_modules', '@tensorflow', 'tfjs-node-gpu');
const bindingPath = join(packageDirectory, 'lib', 'napi-v8', 'tfjs_binding.node');
const prefix = join(toolchain, 'tensorflow');

/** The library is linked in at the path of the package's own download, so the app finds either. */
function compileBinding(): void {
  const dependencies = join(packageDirectory, 'deps');
  rmSync(dependencies, { recursive: true, force: true });
  mkdirSync(dependencies);
  symlinkSync(join(prefix, 'lib'), join(dependencies, 'lib'));
  mkdirSync(dirname(bindingPath), { recursive: true });
  const includeDirectories = [
    join(dirname(process.execPath), '..', 'include', 'node'),
    join(prefix, 'include'),
    join(prefix, 'include', 'tensorflow'),
  ];
  runProgram('g++', [
    ...'-std=c++17 -O2 -shared -fPIC -DNAPI_VERSION=8 -DNODE_GYP_MODULE_NAME=tfjs_binding'.split(' '),
    ...includeDirectories.map((directory) => `-I${directory}`),
    ...['tfjs_backend.cc', 'tfjs_binding.cc'].map((file) => join(packageDirectory, 'binding', file)),
    `-L${join(prefix, 'lib')}`,
    '-ltensorflow',
    '-ltensorflow_framework',
    '-Wl,-rpath,$ORIGIN/../../deps/lib',
    `-o${bindingPath}`,
  ]);
}

function downloadBinding(): void {
  runNpm(['run', 'install'], packageDirectory);
  if (process.platform !== 'win32') return;
  // The package puts the library in the directory of Node's newest N-API version, but Windows searches the binding's.
  const destination = join(dirname(bindingPath), 'tensorflow.dll');
  rmSync(destination, { force: true });
  copyFileSync(join(packageDirectory, 'deps', 'lib', 'tensorflow.dll'), destination);
}

export function ensureTensorFlow(): void {
  const spec = `${LIBRARY}=cpu*`;
  runStage(
    { name: 'binding', inputs: spec, outputPath: bindingPath, message: 'Installing TensorFlow for Node' },
    () => {
      if (process.platform !== 'linux' || !hasMicromamba()) return downloadBinding();
      const outputPath = join(prefix, 'lib', 'libtensorflow.so');
      const message = `Installing ${LIBRARY} from conda-forge (700 MB)`;
      runStage({ name: 'tensorflow', inputs: spec, outputPath, message }, () => createCondaEnvironment(prefix, spec));
      compileBinding();
    },
  );
}

/** Everything but training works without TensorFlow. A failure is recorded, so that later commands do not retry. */
export function tryEnsureTensorFlow(): void {
  const failurePath = join(toolchain, 'tensorflow.failed');
  if (existsSync(bindingPath)) rmSync(failurePath, { force: true });
  if (!existsSync(failurePath)) {
    try {
      return ensureTensorFlow();
    } catch (error) {
      const { message } = error as Error;
      logMessage(message);
      writeFileSync(failurePath, message);
    }
  }
  const retryCommand = root === origin ? 'npm run setup' : 'likeness --set-up';
  logMessage(`TensorFlow could not be installed, so no network can run on the CPU. "${retryCommand}" tries again.`);
}
