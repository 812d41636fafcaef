// Wine has no PowerShell, so test/windows tries the assistant's terminal with PowerShell for Linux.
import { condaPackage } from './conda-package.mjs';

export const { folder: powerShellFolder, install: installPowerShell } = condaPackage({
  title: 'PowerShell 7',
  spec: 'powershell=7.6.6=hfc2019e_0',
  sha256: '16d4f1c76bfb085a4671962883d5e0758d6e7bc89dfe5aeac6ca3d7382d1c763',
  command: 'npm run test:windows',
});
