# What the build, the tests and the linters need. After a change, run `./dev lock`.
channels: [conda-forge, nodefaults]
dependencies:
  # Compiler and build. clang-tidy must match clang, whose precompiled header it reads.
  - clangxx=22
  - clang-tools=22
  - compiler-rt=22
  - libstdcxx-devel_linux-64=16
  - sysroot_linux-64=2.28
  - cmake=4
  - ninja=1
  - mold=2
  - ccache=4
  - nodejs=26
  - esbuild=0.28
  # What rein is made of.
  - libboost-headers=1.91
  - libcurl=8
  - libsqlite=3
  - libgit2=1.9
  - libgd=2.3
  - zstd-static=1.5
  - zlib=1
  - yaml-cpp-static=0.8
  - cli11=2
  - ftxui=6
  - cmark-gfm=0.29
  - libxml2-devel=2
  - quickjs=2025.09.13
  - ripgrep=15
  - bubblewrap=0.11
  # Tests, benchmarks and linters.
  - gtest=1
  - gmock=1
  - python=3.13
  - pytest=9
  - pytest-xdist=3
  - ruff
  - mypy=1
  - shellcheck
  - tmux=3
  - zstd=1.5
  - valgrind=3
