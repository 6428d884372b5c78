# Interface text in Assamese, by the translators of these projects. Their wheels are only read, never installed.
sources:
  - wheel: horizon==27.0.0
    sha256: 8a981dae4fb6626e71553aa185f6e429b0b1efb86b04b0a72c3b18ee04f1f990
    licence: Apache-2.0
  - wheel: pycountry==26.2.16
    sha256: 115c4baf7cceaa30f59a4694d79483c9167dbce7a9de4d3d571c5f3ea77c305a
    licence: LGPL-2.1-only
systems:
  - {name: transformer, direction: en-as, minutes: 0.25}
