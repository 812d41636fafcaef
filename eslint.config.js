import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';
import { importRules } from './scripts/import-rules.mjs';

const PRODUCT = ['main/**', 'preload/**', 'renderer/**', 'mcp-bridge/**'];
const inFolders = (folders) => folders.map((folder) => `${folder}/*.{ts,tsx,mjs}`);

export default defineConfig(
  globalIgnores(['out', 'dist', '.cache', 'test-results']),
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: inFolders([...PRODUCT, 'scripts/**']),
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': [
        'error',
        { allowNumber: true, allowAny: false, allowBoolean: false, allowNullish: false, allowRegExp: false },
      ],
    },
  },
  {
    rules: {
      '@typescript-eslint/no-explicit-any': 'error',
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    files: inFolders(['renderer/**']),
    extends: [reactHooks.configs.flat.recommended],
    // This rule only says what React Compiler would skip, and the build does not use that compiler.
    rules: { 'react-hooks/incompatible-library': 'off' },
  },
  {
    files: inFolders(PRODUCT),
    plugins: { gatehouse: { rules: { imports: importRules } } },
    rules: { 'gatehouse/imports': 'error' },
  },
);
