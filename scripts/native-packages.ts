/** These are loaded from node_modules. Everything else is bundled, which starts a process faster. */
export const NATIVE_PACKAGES = [
  '@tensorflow/tfjs-node-gpu',
  '@tensorflow/tfjs-backend-webgpu',
  'better-sqlite3',
  'sharp',
  'webgpu',
  // Not native, but its own `require` clashes with the one that the bundler adds.
  'fflate',
];
