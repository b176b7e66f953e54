# A GitHub Actions workflow that drafts a release for each tag. To use it, copy it to .github/workflows.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

env:
  # Where `check_for_updates` looks.
  HEXIS_REPOSITORY: ${{ github.repository }}

jobs:
  linux:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # The programs need the glibc that they were built with, or a later one.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: make packages
      - run: apt-get install -y ./dist/hexis_*.deb && packaging/try hexis
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/hexis*

  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95 && make packages
      - run: tar -xzf dist/*.tar.gz && packaging/try hexis-*/bin/hexis
      - uses: actions/upload-artifact@v4
        with:
          name: macos
          path: dist/hexis*

  cross:
    runs-on: ubuntu-24.04
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: make cross packages-windows
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: dist/hexis*

  # The native node, against a gateway in WSL.
  windows:
    needs: [linux, cross]
    runs-on: windows-2025
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: "{windows,ubuntu-24.04}"
          merge-multiple: true
      - run: wsl --install Ubuntu-24.04 --no-launch
      - run: |
          $ErrorActionPreference = 'Stop'
          $PSNativeCommandUseErrorActionPreference = $true
          function gateway { wsl --distribution Ubuntu-24.04 --user root --exec hexis @args }
          wsl --distribution Ubuntu-24.04 --user root --exec sh -ec 'dpkg -i hexis_*.deb'
          $address = (wsl --distribution Ubuntu-24.04 --exec hostname -I).Split(' ')[0]
          # WSL stops once nothing is attached to it.
          Start-Process wsl '--distribution Ubuntu-24.04 --exec sleep 600'
          gateway up --listen "${address}:0"
          Expand-Archive hexis-*-windows.zip .
          $hexis = Resolve-Path hexis-*-windows/hexis.exe
          & $hexis node init --name windows
          & $hexis node allow name -- hostname
          & $hexis service install --gateway (gateway node invite)
          gateway run -n --queue --expires 1m windows name
          & $hexis service uninstall --yes

  draft:
    needs: [linux, macos, windows]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum hexis* > SHA256SUMS && gh release create "$GITHUB_REF_NAME" --draft --generate-notes ./*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
