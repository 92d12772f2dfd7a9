// Imports in src/main run down this list, never up.
const LAYERS = `shell cli core worker api services recipes reports steps pipeline jobs project saliency networks
  manipulations metrics behaviour gaze stimuli statistics io geometry engine utils`.split(/\s+/);

const rule = (name, from, to) => ({ name, severity: 'error', from, to });
const main = (directories) => `^src/main/(${directories.join('|')})/`;
const atRunTime = { dependencyTypesNot: ['type-only'] };

export default {
  forbidden: [
    ...LAYERS.slice(1).map((layer, above) =>
      rule(`${layer}-imports-only-downwards`, { path: main([layer]) }, { path: main(LAYERS.slice(0, above + 1)) }),
    ),
    rule('every-directory-is-a-layer', {}, { path: '^src/main/', pathNot: main(LAYERS) }),
    rule('no-cycles', {}, { circular: true }),
    rule('only-the-shell-uses-electron', { pathNot: '^src/(main/shell|preload)/' }, { path: 'node_modules/electron/' }),
    rule(
      'the-shell-only-relays',
      { path: main(['shell']) },
      { path: '^src/main/', pathNot: main(['shell', 'utils']), ...atRunTime },
    ),
    rule(
      'only-the-project-uses-sqlite',
      { pathNot: [main(['project']), 'api/doctor'] },
      { path: 'node_modules/better-sqlite3/' },
    ),
    rule('only-the-engine-loads-tensorflow', { pathNot: main(['engine']) }, { path: 'node_modules/@tensorflow/' }),
    rule(
      'the-window-takes-only-types',
      { path: '^src/(renderer|preload|shared)/' },
      { path: '^src/main/', ...atRunTime },
    ),
    rule(
      'the-window-knows-only-the-api',
      { path: '^src/(renderer|preload|shared)/' },
      { path: '^src/main/', pathNot: main(['api']) },
    ),
    rule('the-window-has-no-node', { path: '^src/(renderer|shared)/' }, { dependencyTypes: ['core'] }),
    rule('nothing-imports-the-window', { pathNot: '^src/renderer/' }, { path: '^src/renderer/' }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: 'specify',
    tsConfig: { fileName: 'tsconfig.json' },
  },
};
