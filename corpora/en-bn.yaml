# Bengali: the parent of Assamese.
# A corpus's own terms are in its archive's LICENSE file: check them before you publish a model.
sources:
  - {opus: GlobalVoices, licence: CC-BY-3.0}
  - {opus: pmindia, licence: CC-BY-4.0}
  - {opus: wikimedia, licence: CC-BY-SA-4.0}
  - {opus: Joshua-IPC}
  - {opus: TED2020, licence: CC-BY-NC-ND-4.0}
  - {opus: QED}
  - {opus: Tatoeba, licence: CC-BY-2.0-FR}
  - {opus: Tanzil}
  - {opus: KDE4}
dev:
  url: https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz
  sha256: b8b0b76783024b85797e5cc75064eb83fc5288b41e9654dabc7be6ae944011f6
  members: [eng_Latn.dev, ben_Beng.dev]
  licence: CC-BY-SA-4.0
tests:
  flores:
    url: https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz
    sha256: b8b0b76783024b85797e5cc75064eb83fc5288b41e9654dabc7be6ae944011f6
    members: [eng_Latn.devtest, ben_Beng.devtest]
    licence: CC-BY-SA-4.0
systems:
  - {name: transformer, direction: en-bn}
