name: Push

# What every system can run. The tests against SSH servers need root on Linux, and are in .ci/run.
on:
  push:
    branches: ['**']
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false

      - name: Install the system packages
        if: runner.os == 'Linux'
        run: |
          sudo env "PATH=$PATH" node --input-type=module -e "
            import { installSystemPackages, PACKAGES } from './scripts/setup/system-packages.mjs';
            await installSystemPackages([...PACKAGES.start, ...PACKAGES.compiler]);"

      - id: setup
        run: npm run setup

      - name: Run the tests that need no root
        run: npm test -- --all test/core test/unit

      - name: Start the app
        if: ${{ !cancelled() && steps.setup.outcome == 'success' }}
        run: npm run test:start
