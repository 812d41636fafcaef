import type { ITheme } from '@xterm/xterm';

export type Theme = ITheme & { background: string; matchBackground: string };

const NAMES = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'];
const BRIGHT_NAMES = NAMES.map((name) => `bright${name.charAt(0).toUpperCase()}${name.slice(1)}`);

/** The sixteen ANSI colours, in their usual order. */
function palette(plain: string, bright: string): ITheme {
  const colours = `${plain} ${bright}`.split(' ');
  return Object.fromEntries([...NAMES, ...BRIGHT_NAMES].map((name, index) => [name, colours[index]]));
}

const ON_LIGHT = {
  ...palette(
    '#1b1c22 #bb2a2f #15733f #8f5500 #3a55c9 #9336a8 #0d7080 #9497a3',
    '#616573 #d63c41 #1d8a4e #a86a00 #4b6be0 #ab4cc2 #12879a #cfd1da',
  ),
  selectionBackground: '#4b57d640',
  matchBackground: '#ffe49c',
};

const ON_DARK = {
  ...palette(
    '#2b2d34 #f47a76 #5bcb8b #efb655 #86a0ff #d494ee #5cc8d8 #cfd1da',
    '#7d8190 #ff9d99 #82e0a9 #ffd081 #a8baff #e5b3f7 #8adfea #ffffff',
  ),
  selectionBackground: '#9aa3ff55',
  matchBackground: '#5e4710',
};

function theme(colours: Omit<Theme, 'background'>, background: string, foreground: string): Theme {
  return { ...colours, background, foreground, cursor: foreground, cursorAccent: background };
}

export const themes = {
  light: theme(ON_LIGHT, '#fbfbfc', '#1b1c22'),
  dark: theme(ON_DARK, '#121317', '#e9eaee'),
  paper: theme(ON_LIGHT, '#faf4e4', '#3b3528'),
  midnight: theme(ON_DARK, '#0d1a33', '#d8e2f7'),
};
