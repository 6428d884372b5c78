# Uzbek, in Latin letters. Its parent is Turkish, in en-tr.yaml.
# A corpus's own terms are in its archive's LICENSE file: check them before you publish a model.
sources:
  - {opus: wikimedia, licence: CC-BY-SA-4.0}
  - {opus: TED2020, licence: CC-BY-NC-ND-4.0}
  - {opus: Tatoeba, licence: CC-BY-2.0-FR}
  - {opus: QED}
  - {opus: Tanzil}
  - {opus: KDE4}
  - {opus: GNOME}
dev:
  url: https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz
  sha256: b8b0b76783024b85797e5cc75064eb83fc5288b41e9654dabc7be6ae944011f6
  members: [eng_Latn.dev, uzn_Latn.dev]
  licence: CC-BY-SA-4.0
tests:
  flores:
    url: https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz
    sha256: b8b0b76783024b85797e5cc75064eb83fc5288b41e9654dabc7be6ae944011f6
    members: [eng_Latn.devtest, uzn_Latn.devtest]
    licence: CC-BY-SA-4.0
systems:
  - {name: transformer, direction: en-uz}
  - {name: transfer, direction: en-uz, parent: en-tr/transformer}
  - {name: gru, direction: en-uz, recipe: bahdanau-gru}
