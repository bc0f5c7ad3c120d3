# Everything `make` and `make test` need. The Makefile creates it in .deps/.
name: greenwise
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cmake >=3.25
  - ninja
  - pkg-config
  - onednn >=3.11 omp*
  - jansson >=2.14
  - yajl >=2.1
  - expat >=2.5
  - zlib
  - pcre2 >=10.40
  - libutf8proc >=2.9
  - libcurl >=8
  - openssl >=3
  - freexl >=2
  - minizip >=4
  - libmicrohttpd >=0.9.75
  - ffmpeg >=7 lgpl*
  - onnxruntime-cpp >=1.20 *cpu
  - openmpi >=4.1
  - cmocka >=2
  - python 3.12.*
  - pip
  - numpy
  - pytest
