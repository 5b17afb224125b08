import js from '@eslint/js';
import hooks from 'eslint-plugin-react-hooks';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

const asText = 'Text from users, kernels and models must stay text.';

export default defineConfig(
  { ignores: ['lib'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    rules: {
      'no-restricted-syntax': [
        'error',
        { selector: 'MemberExpression[property.name=/^(inner|outer|insertAdjacent)HTML$/]', message: asText },
        { selector: 'JSXAttribute[name.name="dangerouslySetInnerHTML"]', message: asText },
      ],
    },
  },
  {
    files: ['src/**'],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { 'react-hooks': hooks },
    rules: {
      '@typescript-eslint/no-floating-promises': 'error',
      'react-hooks/rules-of-hooks': 'error',
      'react-hooks/exhaustive-deps': 'error',
    },
  },
);
