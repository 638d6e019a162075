name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  executable:
    strategy:
      fail-fast: false
      matrix:
        include:
          - system: ubuntu-24.04
            self-test: xvfb-run --auto-servernum dist/fitscope/fitscope --self-test
          - system: windows-latest
            self-test: dist/fitscope/fitscope.exe --self-test
          - system: macos-latest
            self-test: dist/fitscope.app/Contents/MacOS/fitscope --self-test
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install Qt's system libraries
        if: runner.os == 'Linux'
        run: |
          sudo python3 -B packaging/start.py --system
          sudo apt-get install -y xvfb
      - name: Build
        run: python packaging/start.py --build
      - name: Try the executable
        run: ${{ matrix.self-test }}
      - uses: actions/upload-artifact@v4
        with:
          name: fitscope-${{ runner.os }}
          path: dist/fitscope-*
          if-no-files-found: error
          compression-level: 0
      - name: Test
        run: python packaging/start.py --test
