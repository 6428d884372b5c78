# Turkish: the parent of Uzbek.
# A corpus's own terms are in its archive's LICENSE file: check them before you publish a model.
sources:
  - {opus: SETIMES, licence: CC-BY-SA-3.0}
  - {opus: TED2020, licence: CC-BY-NC-ND-4.0}
  - {opus: Bianet}
  - {opus: GlobalVoices, licence: CC-BY-3.0}
  - {opus: infopankki, licence: CC-BY-4.0}
  - {opus: bible-uedin, licence: CC0-1.0}
  - {opus: KDE4}
dev:
  url: https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz
  sha256: b8b0b76783024b85797e5cc75064eb83fc5288b41e9654dabc7be6ae944011f6
  members: [eng_Latn.dev, tur_Latn.dev]
  licence: CC-BY-SA-4.0
tests:
  flores:
    url: https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz
    sha256: b8b0b76783024b85797e5cc75064eb83fc5288b41e9654dabc7be6ae944011f6
    members: [eng_Latn.devtest, tur_Latn.devtest]
    licence: CC-BY-SA-4.0
systems:
  - {name: transformer, direction: en-tr}
