name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-latest
    container: debian:12 # the executable does not start on a C library older than the one it was built on
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: bash .ci/run
      - uses: actions/upload-artifact@v4
        with:
          name: fitscope-Linux
          path: dist/fitscope-*
          if-no-files-found: error
          compression-level: 0

  others:
    strategy:
      fail-fast: false
      matrix:
        include:
          - system: windows-latest
            program: dist/fitscope/fitscope.com
          - system: macos-latest
            program: dist/fitscope.app/Contents/MacOS/fitscope
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python packaging/start.py --build
      - run: ${{ matrix.program }} --self-test
      - run: python packaging/start.py --test
      - uses: actions/upload-artifact@v4
        with:
          name: fitscope-${{ runner.os }}
          path: dist/fitscope-*
          if-no-files-found: error
          compression-level: 0
