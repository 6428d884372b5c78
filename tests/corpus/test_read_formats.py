"""TMX, XLIFF, gettext, and WMT's formats."""

import polib
import pytest

from tulkki.corpus import sources
from tulkki.corpus.readers.accelerators import without_accelerators
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.settings.sources import Source


def read_paths(paths, pair="en-fi"):
    return sources.read(paths, Pair.parse(pair), Source(path=[path.name for path in paths]), assume_order=False)


def texts(frame):
    return frame.select("first", "second").rows()


@pytest.fixture
def read(tmp_path):
    def read(name, content, pair="en-fi", encoding="utf-8"):
        (tmp_path / name).write_text(content, encoding=encoding)
        return texts(read_paths([tmp_path / name], pair))

    return read


def tmx(*units, prologue=""):
    variants = ("".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in u.items()) for u in units)
    return f"{prologue}<tmx><header/><body>{''.join(f'<tu>{unit}</tu>' for unit in variants)}</body></tmx>"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_tmx_matches_languages_by_base_code_and_drops_inline_codes(read, encoding):
    unit = {
        "sv": "Tryck",
        "FI": "Paina <hi>tätä <ph>{1}</ph>nappia</hi> <!-- c -->nyt",
        "en-GB": 'Press <bpt i="1">&lt;b></bpt>this<ept i="1">&lt;/b></ept> button\n      now',
    }
    found = read("a.xml", tmx(unit, {"en": "No Finnish", "sv": "Ingen"}), encoding=encoding)
    assert found == [("Press this button now", "Paina tätä nappia nyt")]


def test_tmx_of_other_languages_says_which(read):
    with pytest.raises(UserError, match=r"a\.tmx holds en, sv, not en-fi"):
        read("a.tmx", tmx({"en": "Yes", "sv-SE": "Ja"}))


def test_xml_that_is_cut_short_is_refused_with_its_line(read):
    with pytest.raises(UserError, match=r"a\.tmx is not valid XML.*line 1"):
        read("a.tmx", tmx({"en": "Yes", "fi": "Kyllä"})[:-9])


def test_xml_expands_its_own_entities_and_loads_none_from_outside(read, tmp_path):
    unit = {"en": "&name;", "fi": "Nimi"}
    assert read("a.tmx", tmx(unit, prologue='<!DOCTYPE tmx [<!ENTITY name "Name">]>')) == [("Name", "Nimi")]
    (tmp_path / "outside.txt").write_text("Outside")
    (tmp_path / "outside.dtd").write_text('<!ENTITY name "Outside">')
    for declaration in (f'[<!ENTITY name SYSTEM "{tmp_path}/outside.txt">]', f'SYSTEM "{tmp_path}/outside.dtd"'):
        with pytest.raises(UserError, match="not valid XML"):
            read("a.tmx", tmx(unit, prologue=f"<!DOCTYPE tmx {declaration}>"))


def test_xliff_1_gives_finished_translations_sentence_by_sentence(read):
    content = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
    <file source-language="fi-FI" target-language="en-US"><body>
      <trans-unit><source>Avaa <g id="1">ovi</g><x id="2"/></source><target>Open <g id="1">the door</g></target>
        <alt-trans><source>Ei</source><target>No</target></alt-trans></trans-unit>
      <trans-unit><source>Kesken</source><target state="needs-translation">Kesken</target></trans-unit>
      <trans-unit><source>Puuttuu</source></trans-unit>
      <group translate="no"><trans-unit><source>Oy</source><target>Oy</target></trans-unit></group>
      <trans-unit><source>Yksi. Kaksi.</source>
        <seg-source><mrk mtype="seg" mid="1">Yksi.</mrk> <mrk mtype="seg" mid="2">Kaksi.</mrk></seg-source>
        <target><mrk mtype="seg" mid="2">Two<mrk mtype="x-sdl-deleted">o</mrk>.</mrk>
          <mrk mtype="seg" mid="1">One.</mrk></target></trans-unit>
    </body></file>
    <file source-language="fi" target-language="sv"><body>
      <trans-unit><source>Ovi</source><target>Dörr</target></trans-unit></body></file></xliff>"""
    assert read("a.sdlxliff", content) == [("Open the door", "Avaa ovi"), ("One.", "Yksi."), ("Two.", "Kaksi.")]


def test_xliff_2_gives_each_segment(read):
    content = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="fi"><file><unit>
      <segment><source><pc id="1">One</pc>.<ph id="2"/></source><target><pc id="1">Yksi</pc>.</target></segment>
      <ignorable><source> </source></ignorable>
      <segment><source>Two.</source><target>Kaksi.</target></segment></unit></file></xliff>"""
    assert read("a.xlf", content) == [("One.", "Yksi."), ("Two.", "Kaksi.")]


def po(body, language="fi", plurals="nplurals=2; plural=n != 1;", charset="UTF-8"):
    fields = f"Language: {language}\\nPlural-Forms: {plurals}\\nContent-Type: text/plain; charset={charset}\\n"
    return f'msgid ""\nmsgstr "{fields}"\n\n{body}\n'.replace("\\nContent", '\\n"\n"Content')


def test_po_gives_only_finished_translations(read):
    body = r"""
msgid "_File"
msgstr "_Tiedosto"

#, fuzzy
msgid "Guess"
msgstr "Arvaus"

msgid "Empty"
msgstr ""

msgid "translator-credits"
msgstr "Maija Meikäläinen"

msgctxt "files"
msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d tiedosto"
msgstr[1] "%d tiedostoa"

msgid "Two\n"
"\"lines\"\n"
msgstr "Kaksi<LS>\"riviä\"\n"

#. Default: "Log in"
msgid "label_log_in"
msgstr "Kirjaudu"

#~ msgid "Old"
#~ msgstr "Vanha"
"""
    assert read("a.po", po(body.replace("<LS>", "\u2028"))) == [
        ("File", "Tiedosto"),
        ("%d file", "%d tiedosto"),
        ("%d files", "%d tiedostoa"),
        ('Two "lines"', 'Kaksi "riviä"'),
        ("Log in", "Kirjaudu"),
    ]


def test_a_languages_only_plural_form_goes_with_the_english_that_has_the_count(read):
    body = 'msgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] "%d ta fayl"'
    assert read("a.po", po(body, "uz", "nplurals=1; plural=0;"), "en-uz") == [("%d files", "%d ta fayl")]


def test_po_is_read_in_the_encoding_that_it_declares(read):
    assert read("a.po", po('msgid "Yes"\nmsgstr "Kyllä"', charset="ISO-8859-1"), encoding="latin-1") == [
        ("Yes", "Kyllä")
    ]


def test_po_that_is_broken_or_for_another_language_says_so(read):
    with pytest.raises(UserError, match=r"a\.po, line 6 is not valid PO"):
        read("a.po", po('msgid "Yes"\nmsgstring "Kyllä"'))
    with pytest.raises(UserError, match="holds en, et, not en-fi"):
        read("a.po", po('msgid "Yes"\nmsgstr "Jah"', "et"))


def test_a_folder_of_catalogs_gives_the_pairs_locale_once(tmp_path):
    def save(name, english, translation, language=""):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        catalog = polib.pofile(po(f'msgid "{english}"\nmsgstr "{translation}"', language))
        (catalog.save if name.endswith(".po") else catalog.save_as_mofile)(str(tmp_path / name))

    save("locale/fi/LC_MESSAGES/a.po", "Yes", "Kyllä")
    save("locale/fi/LC_MESSAGES/a.mo", "Yes", "Kyllä")
    save("locale/fi_FI/LC_MESSAGES/b.mo", "No", "Ei")
    save("locale/fil/LC_MESSAGES/a.po", "Yes", "Oo")
    save("po/app-et.po", "Door", "Uks")
    save("po/app-fi.po", "Door", "Ovi")
    save("po/other.po", "Door", "Dörr", "sv")
    assert texts(read_paths([tmp_path])) == [("Yes", "Kyllä"), ("No", "Ei"), ("Door", "Ovi")]


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        (("_File", "ফাইল (_F)"), ("File", "ফাইল")),
        (("~Open", "~Avaa"), ("Open", "Avaa")),
        (("E&xit", "&Lopeta"), ("Exit", "Lopeta")),
        (("Save _As…", "Tallenna nime_llä…"), ("Save As…", "Tallenna nimellä…")),
        (("Show hi_dden", "_Näytä piilotetut"), ("Show hidden", "Näytä piilotetut")),
        (("Key inde_x", "Avaimen inde_ksi"), ("Key index", "Avaimen indeksi")),
        (("_OK", "_OK"), ("OK", "OK")),
        (("Open", "_Avaa"), ("Open", "Avaa")),
        (("_Open %(file_name)s", "_Avaa %(file_name)s"), ("Open %(file_name)s", "Avaa %(file_name)s")),
        (("Cut & _Paste", "Leikkaa & _liitä"), ("Cut & Paste", "Leikkaa & liitä")),
    ],
)
def test_accelerator_marks_go(marked, plain):
    assert without_accelerators(*marked) == plain


@pytest.mark.parametrize(
    "pair",
    [
        ("Bad file_name", "Huono file_name"),
        ("Bad file_name", "Huono tiedoston_nimi"),
        ("R&D", "T&K"),
        ("Set x_axis", "Aseta x_axis"),
        ("Use _blank", "Käytä arvoa _blank"),
        ("About &brandName;", "Tietoja: &brandName;"),
        ("In ~/.config, ~5 files", "Kansiossa ~/.config ~5 tiedostoa"),
        ("Set MAX_SIZE", "Aseta MAX_SIZE"),
        ("It is _very_ cold", "On _hyvin_ kylmä"),
    ],
)
def test_names_and_ampersands_stay(pair):
    assert without_accelerators(*pair) == pair


def test_sgml_with_a_bare_ampersand_is_read(tmp_path):
    sgml = '<{0} setid="t">\n<doc sysid="ref" docid="a">\n<seg id="1">{1}</seg>\n<seg id="2"></seg>\n</doc>\n</{0}>\n'
    paths = [tmp_path / "t-enfi-ref.fi.sgm", tmp_path / "t-enfi-src.en.sgm"]
    paths[0].write_text(sgml.format("refset", "T&K &amp; a < b &notes"))
    paths[1].write_text(sgml.format("srcset", "R&D"))
    assert texts(read_paths(paths)) == texts(read_paths([tmp_path])) == [("R&D", "T&K & a < b &notes"), ("", "")]
    assert sources.read_lines(paths[1], "en") == ["R&D", ""]


def test_wmt_xml_gives_every_reference_and_a_systems_output(tmp_path):
    def version(tag, attributes, *segments):
        numbered = "".join(f'<seg id="{n}">{text}</seg>' for n, text in enumerate(segments, 1) if text)
        return f"<{tag} {attributes}><p>{numbered}</p></{tag}>"

    path = tmp_path / "test.xml"
    path.write_text(
        "<dataset><doc>"
        + version("src", 'lang="en"', "One", "Two")
        + version("ref", 'lang="fi" translator="A"', "Yksi", "Kaksi")
        + version("ref", 'lang="fi" translator="B"', "Ykkönen", "")
        + version("hyp", 'language="fi" system="S"', "", "Kakkonen")
        + f'</doc><doc testsuite="x">{version("src", "", "Extra")}</doc></dataset>'
    )
    assert read_paths([path]).drop("origin").rows() == [("One", "Yksi", ["Ykkönen"]), ("Two", "Kaksi", ["Kaksi"])]
    assert sources.read_lines(path, "fi") == ["", "Kakkonen"]


@pytest.mark.parametrize(
    ("name", "pair", "count", "example"),
    [
        ("ImportTest1L.tmx", "en-fr", 1, "Texte du segment."),
        ("ImportTest2A.tmx", "en-fr", 7, "Le gros chat noir dors."),
        ("en-fr.txt.zip", "en-fr", 98, "avocat"),
        ("en-zh_health.txt.zip", "en-zh", 145, "病毒"),
        ("f_en-as_IN.csv", "en-as", 306, "ফ্লু"),
        ("focus-ios.uz.xliff", "en-uz", 44, "Orqaga"),
        ("sample-20.xlf", "en-fr", 2, "Bonjour le Monde !"),
        ("sample-src-ref.xml", "en-ha", 1000, "gaggawa"),
        ("sample.json", "en-ro", 10, "procesul-verbal"),
        ("uz@cyrillic.po", "en-uz", 1014, "очиш"),
    ],
)
def test_real_files_of_each_format_are_read(public_data, name, pair, count, example):
    frame = read_paths([public_data / "formats" / name], pair)
    assert len(frame) == count
    assert frame["second"].str.contains(example, literal=True).any()


def test_a_real_sdl_file_with_nothing_translated_yet_says_so(public_data):
    with pytest.raises(UserError, match="no translated en-de pairs"):
        read_paths([public_data / "formats" / "piazza.sdlxliff"], "en-de")


def test_real_wmt_outputs_have_a_line_for_each_sentence(public_data):
    assert len(sources.read_lines(public_data / "formats" / "sample-hyp.xml", "ha")) == 1000
    assert len(sources.read_lines(public_data / "wmt" / "outputs" / "HY-AH.sgm", "fi")) == 3002


@pytest.mark.parametrize(("code", "count"), [("as", 11_478), ("et", 4390), ("fi", 4541), ("uz", 6297)])
def test_real_interface_text_is_read_without_its_accelerators(public_data, code, count):
    frame = read_paths([public_data / "software"], f"en-{code}")
    assert len(frame) == count
    assert not frame["first"].str.contains(r"^_[A-Z][a-z]+$|translator-credits").any()
    assert not frame["second"].str.contains(r"\(_[A-Z]\)").any()
