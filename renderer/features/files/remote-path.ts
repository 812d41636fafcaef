/** Paths on a server, which always use `/`. */

export const childOf = (folder: string, name: string) => `${folder.replace(/\/+$/, '')}/${name}`;

export const parentOf = (path: string) => path.replace(/\/*[^/]*\/*$/, '') || '/';

export const nameOf = (path: string) => /([^/]+)\/*$/.exec(path)?.[1] ?? '';

/** The last part of a path on this computer. A backslash separates only where the path is a Windows one. */
export const localNameOf = (path: string) => nameOf(path.startsWith('/') ? path : path.replaceAll('\\', '/'));
