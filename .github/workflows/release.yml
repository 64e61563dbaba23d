# A tag such as v1.2.3 builds and releases that version. Run by hand on a branch, it only builds.
# To publish as well, make this workflow a trusted publisher at PyPI or npm, with the environment `pypi` or `npm`, and
# set the repository variable PUBLISH_TO_PYPI or PUBLISH_TO_NPM to `true`. npm trusts a workflow only for a package
# that exists, so publish the first version of each by hand.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.platform }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary runs only on a glibc as new as the one that it was built with. These images have 2.28.
          - { platform: linux-x64, runner: ubuntu-24.04, image: quay.io/pypa/manylinux_2_28_x86_64 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, image: quay.io/pypa/manylinux_2_28_aarch64 }
          - { platform: macos-x64, runner: macos-15-intel }
          - { platform: macos-arm64, runner: macos-15 }
          # Otherwise it would need the Visual C++ runtime, which Windows does not come with.
          - { platform: windows-x64, runner: windows-2025, rustflags: -C target-feature=+crt-static }
          - { platform: windows-arm64, runner: windows-11-arm, rustflags: -C target-feature=+crt-static }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.image }}
    timeout-minutes: 90
    permissions:
      contents: read
    env:
      PLATFORM: ${{ matrix.platform }}
      RUSTFLAGS: ${{ matrix.rustflags }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@stable
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - if: ${{ !matrix.image }}
        uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Use the image's Python
        if: matrix.image
        run: echo /opt/python/cp311-cp311/bin >>"$GITHUB_PATH"

      - run: scripts/package

      - name: Check the tag against the version
        if: github.ref_type == 'tag'
        run: diff <(target/release/forkdesk --version) <(echo "forkdesk ${GITHUB_REF_NAME#v}")

      - name: Run the binary and both packages
        run: scripts/try-packages

      - name: Make the plain archive
        run: |
          name=$(target/release/forkdesk --version | tr ' ' -)-$PLATFORM
          program=forkdesk format=tarfile ending=tar.gz
          if [ "$RUNNER_OS" = Windows ]; then program=forkdesk.exe format=zipfile ending=zip; fi
          mkdir "$name"
          cp "target/release/$program" README.md target/package/licences/* "$name"
          python -m "$format" -c "target/dist/$name.$ending" "$name"

      - name: Keep one copy of the npm package that all platforms share
        if: matrix.platform != 'linux-x64'
        run: rm target/dist/forkdesk-[0-9]*.tgz

      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: target/dist
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Attach everything to a release
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum forkdesk* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes forkdesk* SHA256SUMS

  pypi:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: release
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: built
          merge-multiple: true
      - run: mkdir dist && mv built/*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1

  npm:
    if: vars.PUBLISH_TO_NPM == 'true'
    needs: release
    runs-on: ubuntu-24.04
    environment: npm
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - name: Publish the platforms' packages, then the one that depends on them
        run: |
          for package in ./forkdesk-[!0-9]*.tgz ./forkdesk-[0-9]*.tgz; do
            npm publish --access public "$package"
          done
