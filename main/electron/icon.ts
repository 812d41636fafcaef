/// <reference types="electron-vite/node" />
import { nativeImage, type NativeImage } from 'electron';
import iconPath from './icon.png?asset';

export function appIcon(): NativeImage {
  return nativeImage.createFromPath(iconPath);
}
