# Uzbek, in the Latin alphabet of 1995.
transliterate:
  letters: {
    а: a, б: b, в: v, г: g, д: d, е: e, ё: yo, ж: j, з: z, и: i, й: "y", к: k, л: l, м: m, н: "n", о: o, п: p, р: r,
    с: s, т: t, у: u, ф: f, х: x, ц: s, ч: ch, ш: sh, щ: shch, ъ: ʼ, ы: i, ь: "", э: e, ю: yu, я: ya,
    ў: oʻ, қ: q, ғ: gʻ, ҳ: h,
  }
  in_context:
    - {find: '(?<![бвгджзйклмнпрстфхцчшщқғҳ])е', write: ye}
    - {find: '(?<=[аеёиоуэюяў])ц', write: ts}
    - {find: 'ъ(?=[еёюя])|(?<=ў)ъ', write: ""}
    - {find: 'ь(?=о)', write: "y"}
    - {find: 'с(?=ҳ)', write: sʼ}
  # Russian: none of ў, қ, ғ and ҳ, and a letter, word or ending that Uzbek lacks, or too long to do without the four.
  unless: |-
    (?x) ^(?!.*[ўқғҳ]) (?: (?:\P{Cyrillic}*+\p{Cyrillic}){90} | .*? (?: [ыщ]
      | \b(?:[вискя]|не|по|за|но|же|об|для|что|как|все|всё|при|или|это|эт[аиу]|этот|он|они|его|её|уже|нет
            |мне|меня|тебя|вас|нас|мо[йяё]|где|кто|если|очень|здесь|сегодня|почему|привет|спасибо|пожалуйста)\b(?![.-]\w)
      | \w(?:ть|ться|тся|ого|ому|ое|ая|ую|ие|ией|ию|ии|ешь|ишь|ете|ите|ует|ает|ают|яет|лся|лась|лось|ский|ских)\b ))
replace:
  # A mark that closes a quotation is no letter, even with a suffix after it: 'Katalog'ni.
  - find: |-
      (?x) ['‘’`´ʼʹ′] (?<=[oOgG].) (?<!%.{2}) (?=\p{L})
      (?! (?<=(?<!\w)['‘`][^'‘’`]+.) (?:ni|ning|ga|da|dan|dagi)\b )
    write: ʻ
  - find: |-
      (?x) ['‘’`´ʻʹ′] (?<=[^\P{L}oOgGʻʼ].) (?<!%(?:\d\$|\(\w+\))?.{2}) (?=\p{L})
      (?! (?<=(?<!\w)['‘`][^'‘’`]+.) (?:lar|i|si)?(?:ni|ning|ga|ka|qa|da|dan|dagi|dek|lar|i|si)\b )
    write: ʼ
  # At a word's end the mark is a letter, unless a quotation is open and no later mark closes it.
  - find: |-
      (?x) ['‘’`´ʼʹ′] (?<=[oOgG].) (?<!%.{2}) (?!\p{L})
      (?: (?<!(?<!\w)['‘`](?!\s)[^'‘’`]+.) | (?=[^'‘’`]*(?<!\s)['’`](?!\p{L})) )
    write: ʻ
neighbours:
  tr: '[ıü]'
native: '[ʻq]'
