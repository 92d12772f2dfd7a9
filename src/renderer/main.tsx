import '@mantine/core/styles.css';
import '@fontsource-variable/inter';
import './styles.css';
import { createTheme, MantineProvider, type CSSVariablesResolver } from '@mantine/core';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { App } from './App.tsx';
import { ignoreDoubleClicks } from './ignore-double-clicks.ts';
import { subscribeToCore } from './state/live.ts';
import { queryClient } from './state/query-client.ts';

const theme = createTheme({
  primaryColor: 'indigo',
  primaryShade: 8,
  defaultRadius: 'md',
  cursorType: 'pointer',
  fontFamily: '"Inter Variable", system-ui, sans-serif',
  components: {
    Modal: { defaultProps: { closeButtonProps: { 'aria-label': 'Close' } }, styles: { title: { fontWeight: 600 } } },
  },
});

// Mantine's default greys and tints have too little contrast for text.
const resolveCssVariables: CSSVariablesResolver = () => ({
  variables: {},
  dark: {
    '--mantine-color-dimmed': '#adadb2',
    '--mantine-color-placeholder': '#a0a0a5',
    '--mantine-color-text': '#e2e2e5',
    '--mantine-color-error': '#ff8787',
    '--mantine-color-anchor': '#a5b7ff',
  },
  light: {
    '--mantine-color-dimmed': '#565e67',
    '--mantine-color-placeholder': '#6c757d',
    '--mantine-color-error': '#c92a2a',
    '--mantine-color-indigo-light': '#e5ebff',
    '--mantine-color-indigo-light-hover': '#d8e1ff',
  },
});

ignoreDoubleClicks();
void subscribeToCore();
createRoot(document.getElementById('root') ?? document.body).render(
  <MantineProvider theme={theme} cssVariablesResolver={resolveCssVariables} defaultColorScheme="auto">
    <QueryClientProvider client={queryClient}>
      <App />
    </QueryClientProvider>
  </MantineProvider>,
);
