import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';
import { NATIVE_PACKAGES } from './scripts/native-packages.ts';

// A package must carry the licences of what is bundled.
const license = { fileName: 'licences.md' };

// The targets are those of Electron 41, set-up's fallback.
export default defineConfig({
  main: {
    // React draws the exported figures, and would otherwise load its slow development build.
    define: { 'process.env.NODE_ENV': '"production"' },
    build: {
      target: 'node24',
      externalizeDeps: false,
      license,
      rolldownOptions: {
        external: NATIVE_PACKAGES,
        input: {
          shell: 'src/main/shell/main.ts',
          core: 'src/main/core/main.ts',
          cli: 'src/main/cli/main.ts',
          worker: 'src/main/worker/main.ts',
        },
      },
    },
  },
  preload: {
    // A sandboxed preload script must be CommonJS.
    build: { rolldownOptions: { input: { bridge: 'src/preload/bridge.ts' }, output: { format: 'cjs' } } },
  },
  renderer: {
    plugins: [react()],
    build: {
      target: 'chrome146',
      minify: true,
      license,
      rolldownOptions: { input: ['src/renderer/index.html', 'src/renderer/runner.html'] },
    },
  },
});
