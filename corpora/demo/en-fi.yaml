# Interface text in Finnish, by the translators of these projects. Their wheels are only read, never installed.
sources:
  - wheel: django==5.2.20
    sha256: 3b06f7a4843dea6bc14e33daf2044a40dc6df8c2105765ea03a29c64b61be0e0
    licence: BSD-3-Clause
  - wheel: gramps==6.0.8
    sha256: 56f03bcb643320eb9f9892d4c3f8bbe7c4c4d2e4c71e56f598584af24561ec1c
    licence: GPL-2.0-or-later
  - wheel: plone.app.locales==7.0.4
    sha256: de96a5d0dc1fe5ab540fa6f993805c09da80a9518aa7a309e8cd1f433e3ae6aa
    licence: GPL-2.0-only
  - wheel: pretix==2026.10.1
    sha256: 10473aaf7f5b96cdb7839e366769a50dac41ea1d54794d7dcab1b2a8585e8518
    licence: AGPL-3.0-only with additional terms
  - wheel: wagtail==8.1.1
    sha256: 2b6bc059592cfde14da32a1be5112e7c796510e193d4b7cd252db04a142a2055
    licence: BSD-3-Clause
  - wheel: weblate==5.14.3
    sha256: 0bc2c5a49ebc496758e89f08d5ec9d1b226e8aba2cff7744a18ab9f235dca816
    licence: GPL-3.0-or-later
systems:
  - {name: transformer, direction: en-fi, recipe: transformer-quick, minutes: 1}
  - {name: transfer, direction: en-fi, recipe: transformer-quick, parent: en-de/transformer, minutes: 1}
  - {name: gru, direction: en-fi, recipe: bahdanau-gru, minutes: 1}
