name: Packages

on:
  workflow_dispatch:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Ubuntu that the packages are to run on.
          - { os: ubuntu-22.04, command: '["likeness"]' }
          - { os: windows-2022, command: '["cmd", "/d", "/c", "likeness"]' }
          - { os: macos-15, command: '["/Applications/Likeness.app/Contents/Resources/bin/likeness"]' }
          - { os: macos-15-intel, command: '["/Applications/Likeness.app/Contents/Resources/bin/likeness"]' }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      # Where TensorFlow's binding has no download, node-gyp compiles it.
      - if: runner.os != 'Linux'
        uses: actions/setup-python@v5
        with:
          python-version: '3.11'

      - run: npm run package

      - name: Install the .deb
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y xvfb ./dist/*.deb
      - name: Run the installer
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $installer = Start-Process (Get-Item dist/likeness-*.exe).FullName -ArgumentList /S -Wait -PassThru
          if ($installer.ExitCode -ne 0) { exit 1 }
          Get-Item 'Registry::HKEY_CLASSES_ROOT\.likeness'
      - name: Copy the app from the disk image
        if: runner.os == 'macOS'
        run: |
          hdiutil attach dist/*.dmg -mountpoint "$RUNNER_TEMP/image"
          ditto "$RUNNER_TEMP/image/Likeness.app" /Applications/Likeness.app
          hdiutil detach "$RUNNER_TEMP/image"

      - name: Put the checkout's engine out of reach
        shell: bash
        run: rm -rf .toolchain out node_modules/@tensorflow
      - name: Run the demo, in the window and on the command line
        env:
          LIKENESS_COMMAND: ${{ matrix.command }}
        run: ${{ runner.os == 'Linux' && 'xvfb-run -a' || '' }} npx playwright test -c test/install

      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: likeness-${{ matrix.os }}
          compression-level: 0
          path: |
            dist/*.deb
            dist/*.tar.gz
            dist/*.exe
            dist/*.dmg
            test-results/screens
