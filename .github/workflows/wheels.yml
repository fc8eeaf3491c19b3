name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5

      - name: Fetch Random123
        run: git clone --depth 1 --branch v1.14.0 https://github.com/DEShawResearch/random123 build/random123

      - if: runner.os == 'Windows'
        uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          install: mingw-w64-ucrt-x86_64-gcc mingw-w64-ucrt-x86_64-pkgconf

      - name: Use mingw-w64, and keep the licences of its runtime
        if: runner.os == 'Windows'
        shell: msys2 {0}
        run: |
          mkdir -p build/blas
          pacman -Qoq /ucrt64/lib/libmingwex.a /ucrt64/bin/libwinpthread-1.dll |
            xargs pacman -Qlq | grep '/licenses/.*[^/]$' | xargs cat >build/blas/mingw-w64.txt
          cygpath -w /ucrt64/bin >>"$GITHUB_PATH"

      - name: Name the checkout for the compiler
        shell: bash
        run: echo "LMO_ROOT=${GITHUB_WORKSPACE//\\//}" >>"$GITHUB_ENV"

      - name: Build and test the wheel
        run: pipx run cibuildwheel==4.4.0

      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: wheelhouse/*.whl
