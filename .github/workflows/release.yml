name: Release

# A tag makes a draft release. A run by hand only keeps the installers as artifacts.
on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  installers:
    strategy:
      fail-fast: false
      matrix:
        # The addons need the C library that they were built against, or a newer one.
        os: [ubuntu-22.04, windows-2025, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      # The bridge's executable is a copy of this Node.
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false

      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"

      - name: Install the system packages
        if: runner.os == 'Linux'
        run: |
          sudo env "PATH=$PATH" node --input-type=module -e "
            import { installSystemPackages, PACKAGES } from './scripts/setup/system-packages.mjs';
            await installSystemPackages([...PACKAGES.installed, ...PACKAGES.compiler]);"

      - name: Put signtool on the PATH
        if: runner.os == 'Windows'
        run: |
          tools=('/c/Program Files (x86)/Windows Kits/10/bin/'*/x64/signtool.exe)
          cygpath --windows "$(dirname "${tools[-1]}")" >> "$GITHUB_PATH"

      # A step of its own, so that no install script sees a certificate.
      - run: npm run setup

      - name: Build, and sign where there is a certificate
        env:
          WIN_CSC_LINK: ${{ runner.os == 'Windows' && secrets.WINDOWS_CERTIFICATE || '' }}
          WIN_CSC_KEY_PASSWORD: ${{ runner.os == 'Windows' && secrets.WINDOWS_CERTIFICATE_PASSWORD || '' }}
          CSC_LINK: ${{ runner.os == 'macOS' && secrets.MACOS_CERTIFICATE || '' }}
          CSC_KEY_PASSWORD: ${{ runner.os == 'macOS' && secrets.MACOS_CERTIFICATE_PASSWORD || '' }}
          APPLE_ID: ${{ runner.os == 'macOS' && secrets.APPLE_ID || '' }}
          APPLE_APP_SPECIFIC_PASSWORD: ${{ runner.os == 'macOS' && secrets.APPLE_APP_SPECIFIC_PASSWORD || '' }}
          APPLE_TEAM_ID: ${{ runner.os == 'macOS' && secrets.APPLE_TEAM_ID || '' }}
          GATEHOUSE_MAINTAINER: ${{ vars.MAINTAINER }}
        run: |
          # A missing secret arrives empty, and electron-builder would take that for a path.
          for name in WIN_CSC_LINK CSC_LINK; do
            [ -n "${!name:-}" ] || unset "$name"
          done
          npm run dist -- --release

      - name: Install and use what was built
        if: runner.os == 'Linux'
        run: npm run test:installed -- --built

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/
          if-no-files-found: error
          compression-level: 0

  draft:
    if: github.ref_type == 'tag'
    needs: installers
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: built

      - name: Check the installers and draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          mkdir release
          cat built/*/SHA256SUMS > release/SHA256SUMS
          mv built/*/gatehouse* release
          cd release
          sha256sum --check --strict SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
