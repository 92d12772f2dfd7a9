import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';
import { FUNCTION_NAME_RESTRICTION, STYLE_RESTRICTIONS } from './scripts/eslint-vocabulary.mjs';

export default defineConfig(
  globalIgnores(['out', 'dist', '.toolchain', 'test-results']),
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.ts'], extends: [typescript.configs.recommended] },
  {
    files: ['src/**/*.{ts,tsx}', 'bench/**/*.ts', 'scripts/**/*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', varsIgnorePattern: '^_$' }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  {
    // Released migrations are never edited, and the fixture generator uses the released version's names.
    ignores: ['src/main/project/migrations/**', 'test/compatibility/generate-format-4.ts'],
    rules: { 'no-restricted-syntax': ['error', ...STYLE_RESTRICTIONS] },
  },
  {
    files: ['src/**/*.{ts,tsx}'],
    ignores: ['src/main/project/migrations/**'],
    rules: { 'no-restricted-syntax': ['error', ...STYLE_RESTRICTIONS, FUNCTION_NAME_RESTRICTION] },
  },
  {
    files: ['src/{renderer,shared}/**'],
    extends: [reactHooks.configs.flat.recommended],
    // It only says what React's compiler, which is not used, would skip.
    rules: { 'react-hooks/incompatible-library': 'off' },
  },
);
