// Debian's OpenSSH predates ML-KEM, so the tests take a newer server and client from conda-forge.
import { condaPackage } from './conda-package.mjs';

export const { folder: openSsh10Folder, install: installOpenSsh10 } = condaPackage({
  title: 'OpenSSH 10',
  spec: 'openssh=10.5p1=hcbcca31_0',
  sha256: '5a00c0b964c2701d10807d3e93b1ad4c6d67f1f6fff206cf4c3bc3022f54fbd5',
  command: 'npm run setup -- tests',
});
