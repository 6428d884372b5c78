# Assamese. Its parent is Bengali, in en-bn.yaml.
# A corpus's own terms are in its archive's LICENSE file: check them before you publish a model.
sources:
  - {opus: pmindia, licence: CC-BY-4.0}
  - {opus: Samanantar, licence: CC-BY-NC-4.0}
  - {opus: wikimedia, licence: CC-BY-SA-4.0}
  - {opus: Tatoeba, licence: CC-BY-2.0-FR}
  - {opus: TED2020, licence: CC-BY-NC-ND-4.0}
  - {opus: QED}
  - {opus: KDE4}
  - {opus: GNOME}
dev:
  url: https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz
  sha256: b8b0b76783024b85797e5cc75064eb83fc5288b41e9654dabc7be6ae944011f6
  members: [eng_Latn.dev, asm_Beng.dev]
  licence: CC-BY-SA-4.0
tests:
  flores:
    url: https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz
    sha256: b8b0b76783024b85797e5cc75064eb83fc5288b41e9654dabc7be6ae944011f6
    members: [eng_Latn.devtest, asm_Beng.devtest]
    licence: CC-BY-SA-4.0
systems:
  - {name: transformer, direction: en-as}
  - {name: transfer, direction: en-as, parent: en-bn/transformer}
  - {name: gru, direction: en-as, recipe: bahdanau-gru}
