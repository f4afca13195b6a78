# A tag such as v0.2.0 publishes the packages. A run by hand only builds and tests them.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    # A newer system would make the packages need a newer glibc.
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: scripts/package
      - name: Require that the tag names this version
        if: github.event_name == 'push'
        run: ls "dist/shardvet-${GITHUB_REF_NAME#v}-linux-x86_64.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist/

  test-wheel:
    needs: build
    runs-on: ubuntu-24.04
    container: ${{ matrix.image }}
    strategy:
      matrix:
        include:
          # It has the oldest glibc that the packages support.
          - image: almalinux:9
            install: dnf install -y python3.12 tar
            python: python3.12
          # It has the oldest Python that the wheel supports.
          - image: ubuntu:22.04
            install: apt-get update && apt-get install -y --no-install-recommends python3-venv
            python: python3
    steps:
      - run: ${{ matrix.install }}
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: |
          ${{ matrix.python }} -m venv /tmp/env
          /tmp/env/bin/pip install dist/*.whl
          /tmp/env/bin/python scripts/packaging/try_wheel.py samples

  test-action:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: mv dist/*.tar.gz shardvet.tar.gz
      - uses: ./
        with:
          tarball: shardvet.tar.gz
          args: samples/selfplay.hcpe --max-bad 3 --annotations none

  github-release:
    if: github.event_name == 'push'
    needs: [test-wheel, test-action]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: |
          sha256sum shardvet-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes shardvet-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  pypi:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: github-release
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      # PyPI would take the program's tarball for a source distribution.
      - run: rm dist/*.tar.gz
      - uses: pypa/gh-action-pypi-publish@release/v1
