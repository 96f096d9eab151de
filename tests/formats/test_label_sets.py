import json
import unicodedata
from io import BytesIO
from zipfile import ZIP_BZIP2, ZIP_STORED, ZipFile

import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facewire.errors import InputError, TooLargeError
from facewire.formats.label_sets import FORMATS, bundle, read_labels, write_zip
from facewire.formats.label_sets.frames import video_frame_of
from facewire.formats.label_sets.label_file import MAX_FRAMES, Annotation, LabelFile, Mark
from facewire.shapes.scheme import IBUG68, PointScheme
from harness.labelling import noise_labels, png, pts, zipped

NAN = float("nan")
PTS = b"version: 1\nn_points:  3\n{\n31.5 41.0\t\n61 41\nnan nan\n}"
IMGLAB = b"""<?xml version='1.0' encoding='ISO-8859-1'?><dataset><images><image file='a.png'>
<box ignore='1'><part name='2' x='5' y='5'/></box><box top='20' left='10' width='80' height='90'>
<part name='10' x='60' y='40'/><part name='2' x='30' y='40'/></box></image></images></dataset>"""
CVAT = b"""<annotations><version>1.1</version><image id="0" name="a.png" width="100" height="120">
<skeleton label="face"><points label="c" outside="1" occluded="0" points="9.00,9.00"/>
<points label="b" outside="0" occluded="1" points="60.00,40.00"/>
<points label="a" outside="0" occluded="0" points="30.50,40.00"/></skeleton>
</image></annotations>"""


def coco(keypoints=(30.5, 40, 2, 60, 40, 1, 0, 0, 0), names="abc", faces=1, **image):
    face = {"image_id": 7, "category_id": 1, "keypoints": keypoints}
    document = {
        "images": [{"id": 7, "file_name": "a.png", "width": 100, "height": 120} | image],
        "categories": [{"id": 1, "keypoints": list(names), "skeleton": [[1, 2]]}],
        "annotations": [face] * faces,
    }
    return json.dumps(document).encode()


def labelme(picture="a.png", **points):
    shapes = [{"label": "box", "points": [[1, 1], [9, 9]], "shape_type": "rectangle"}]
    shapes += [
        {"label": name, "points": [at], "shape_type": "point"} for name, at in points.items()
    ]
    return json.dumps({"shapes": shapes, "imagePath": picture, "imageWidth": 100}).encode()


def label_studio(flat):
    size = {"original_width": 100, "original_height": 120}
    values = [
        {"x": 30.5, "y": 50, "keypointlabels": ["a"]},
        {"x": 60, "y": 25, "keypointlabels": ["b"]},
    ]
    fields = {"note": "a.txt", "img": "/data/upload/3/0a1b2c3d-a.png"}
    if flat:
        return json.dumps([fields | {"kp": [size | value for value in values]}]).encode()
    answer = {"result": [size | {"value": value} for value in values]}
    answers = [answer, answer | {"was_cancelled": True}]
    return json.dumps([{"data": fields, "annotations": answers}]).encode()


DEEPLABCUT = b"""scorer,,,ann,ann,ann,ann,ann,ann
bodyparts,,,c,c,a,a,b,b
coords,,,x,y,x,y,x,y
labeled-data,talk,a.png,30.5,40.0,60,40,,
labeled-data,talk,unlabelled.png,,,,,,
"""
SAMPLES = {
    "a.pts": PTS,
    "imglab.xml": IMGLAB,
    "cvat.xml": CVAT,
    "coco.json": coco(),
    "zeros and ones.json": coco((30.5, 40, 1, 60, 40, 1, 0, 0, 0)),
    "labelme.json": labelme(b=(60, 40), a=(30.5, 40)),
    "studio.json": label_studio(flat=False),
    "studio-min.json": label_studio(flat=True),
    "CollectedData.csv": DEEPLABCUT,
    "spreadsheet.csv": DEEPLABCUT.replace(b",", b";").replace(b"30.5", b"30,5"),
}
MEANINGS = {
    "zeros and ones.json": (("a", "b", "c"), [[30.5, 40], [60, 40], [NAN, NAN]], [0, 0, 0]),
    "labelme.json": (("a", "b"), [[30.5, 40], [60, 40]], [0, 0]),
    "studio.json": (("a", "b"), [[30.5, 60], [60, 30]], [0, 0]),
    "studio-min.json": (("a", "b"), [[30.5, 60], [60, 30]], [0, 0]),
    "CollectedData.csv": (("c", "a", "b"), [[30.5, 40], [60, 40], [NAN, NAN]], [0, 0, 0]),
    "spreadsheet.csv": (("c", "a", "b"), [[30.5, 40], [60, 40], [NAN, NAN]], [0, 0, 0]),
    "a.pts": (("0", "1", "2"), [[30.5, 40], [60, 40], [NAN, NAN]], [0, 0, 0]),
    "imglab.xml": (("2", "10"), [[30, 40], [60, 40]], [0, 0]),
    "cvat.xml": (("a", "b", "c"), [[30.5, 40], [60, 40], [NAN, NAN]], [0, 1, 0]),
    "coco.json": (("a", "b", "c"), [[30.5, 40], [60, 40], [NAN, NAN]], [0, 1, 0]),
}
SAVED_AS = {
    "clean": lambda data: data,
    "windows": lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") + b"\r\n\r\n",
    "utf-16": lambda data: data.decode().replace("ISO-8859-1", "UTF-16").encode("utf-16"),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "labels.ZIP"

    def read(files):
        path.write_bytes(files if isinstance(files, bytes) else zipped(files))
        return read_labels(path)

    return read


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("file", SAMPLES)
def test_each_format_is_read(read, file, saved_as):
    labels = read({file: SAVED_AS[saved_as](SAMPLES[file]), "a.png": png()})
    names, points_px, hidden = MEANINGS[file]
    (frame,) = labels.frames
    assert (labels.scheme.names, frame.name, frame.image.shape) == (names, "a.png", (120, 100))
    np.testing.assert_array_equal(frame.points_px, points_px)
    np.testing.assert_array_equal(frame.hidden, hidden)


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize("scheme", [IBUG68, PointScheme(("z", "<b>Zoë</b> & co", "=1+1"))])
def test_what_is_written_is_read_back(tmp_path, format_name, scheme):
    whole = {
        name: Mark(3 + place, 90 - place, place == 1) for place, name in enumerate(scheme.names)
    }
    part = dict(list(whole.items())[1:])
    annotations = [Annotation("one/é.png", whole, (100, 120)), Annotation("two/é.png", part)]
    (tmp_path / "picture").write_bytes(png())
    labels = LabelFile(scheme, annotations)
    write_zip(tmp_path / "out.zip", format_name, labels, [tmp_path / "picture"] * 2)
    back = read_labels(tmp_path / "out.zip")
    expected = [mark[:2] for mark in whole.values()]
    assert [frame.name for frame in back.frames] == ["one/é.png", "two/é.png"]
    np.testing.assert_array_equal(back.frames[0].points_px, expected)
    np.testing.assert_array_equal(back.frames[1].points_px, [(NAN, NAN), *expected[1:]])
    assert back.scheme == scheme or (format_name == "pts" and scheme != IBUG68)
    assert back.frames[0].hidden[1] == (format_name in ("coco", "cvat"))


def test_68_unnamed_points_are_the_ibug_points(read):
    places = [(10 + n, 20) for n in range(68)]
    parts = "".join(f"<part name='{n}' x='{10 + n}' y='20'/>" for n in sorted(range(68), key=str))
    row = ";".join(f"{x},{y}" for x, y in places)
    for name, text in {
        "a.pts": pts(places),
        "a.json": coco([v for p in places for v in (*p, 2)], map(str, range(1, 69))),
        "a.xml": f"<dataset><image file='a.png'><box>{parts}</box></image></dataset>",
        "b.xml": f"<annotations><image name='a.png'><points points='{row}'/></image></annotations>",
    }.items():
        labels = read({name: text, "a.png": png()})
        assert labels.scheme == IBUG68
        np.testing.assert_array_equal(labels.frames[0].points_px, places)


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_point_that_is_placed_nowhere_survives_an_export(tmp_path, format_name):
    marks = {name: Mark(3 + place, 9) for place, name in enumerate(IBUG68.names) if place != 5}
    (tmp_path / "picture").write_bytes(png())
    labels = LabelFile(IBUG68, [Annotation("a.png", marks)])
    write_zip(tmp_path / "out.zip", format_name, labels, [tmp_path / "picture"])
    back = read_labels(tmp_path / "out.zip")
    assert back.scheme == IBUG68
    np.testing.assert_array_equal(back.frames[0].points_px[4:7, 0], [7, NAN, 9])


def test_coco_wholebody_gives_the_face_and_not_the_body(read):
    document = json.loads(coco([5, 5, 2] * 17, map(str, range(17)), faces=2))
    face = [value for n in range(68) for value in (10 + n, 20, 1.0)]
    document["annotations"][0] |= {"face_kpts": face, "face_valid": True}
    document["annotations"][1] |= {"face_kpts": [0] * 204, "face_valid": False}
    labels = read({"a.json": json.dumps(document), "a.png": png()})
    assert labels.scheme == IBUG68 and not labels.frames[0].hidden.any()
    assert labels.frames[0].points_px[67].tolist() == [77, 20]


def test_labelme_files_may_each_leave_points_out(read):
    files = {"a.json": labelme(tip=(5, 6)), "b.json": labelme("renamed.png", chin=(7, 8))}
    labels = read(files | {"a.png": png(), "b.jpg": png(), "c.json": labelme("c.png")})
    assert labels.scheme.names == ("chin", "tip")
    points_px = [frame.points_px for frame in labels.frames]
    np.testing.assert_array_equal(points_px, [[[NAN, NAN], [5, 6]], [[7, 8], [NAN, NAN]]])


def test_subsets_keep_their_own_pictures_in_a_long_export(read):
    image = "<image name='frame_000000' subset='{}'><points label='a' points='{},5'/></image>"
    cvat = f"<annotations>{image.format('Train', 7)}{image.format('Test', 8)}</annotations>"
    cocos = {
        f"annotations/person_keypoints_{subset}.json": coco(
            (x, 5, 2), "a", file_name="frame_000000.PNG"
        ).replace(b"[[1, 2]]", b"[]")
        for subset, x in (("Train", 7), ("Test", 8))
    }
    pictures = {f"images/Train/frame_{n:06}.PNG": b"" for n in range(10_500)}
    pictures |= {f"images/{subset}/frame_000000.PNG": png() for subset in ("Train", "Test")}
    for files in ({"annotations.xml": cvat}, cocos):
        frames = read(files | pictures).frames
        assert [(frame.name[:4], frame.points_px[0, 0]) for frame in frames] == [
            ("Test", 8),
            ("Trai", 7),
        ]


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("frame00042.png", 42),
        ("video/frame_000042.PNG", 42),
        ("frame00042_png.rf.9f86d081884c7d659a2feaa0c55ad015.jpg", 42),
        ("0a1b2c3d-frame00042.png", 42),
        ("img042.png", 42),
        ("000043.png", 42),
        ("IMG_0042.jpg", None),
        ("42.jpg", None),
    ],
)
def test_the_frame_that_a_name_suggests(name, number):
    assert video_frame_of(name) == number


@pytest.mark.parametrize("name", ["Screenshot 9.41.00\u202fAM", "顔\u3000一", "👩\u200d🔬"])
def test_ordinary_names_are_printable(read, name):
    assert read({f"{name}.pts": PTS, f"{name}.png": png()}).frames[0].name == f"{name}.png"


def test_a_zip_as_people_make_it(read):
    labels = read(
        {
            "My labels/": b"",
            "My labels/.DS_Store": b"\0",
            "My labels/notes.json": b"[]",
            "My labels/settings.json": b'// by an editor\n{"annotations": true}',
            "My labels/boxes.json": coco().replace(b'"keypoints"', b'"bbox"'),
            "My labels/results.csv": b"frame,face_id\n1,0",
            "My labels/unlabelled.xml": b"",
            "My labels/unlabelled.pts": b"\r\n",
            "My labels/unlabelled.png": png(),
            "My labels\\points\\Frame00042.PTS": PTS,
            "My labels\\pictures\\frame00042.PNG": png(),
            "__MACOSX/My labels/._frame00042.pts": b"\0\5",
        }
    )
    assert [(frame.name, frame.video_frame) for frame in labels.frames] == [("frame00042.PNG", 42)]


@pytest.mark.parametrize("spelt", ["C:\\Users\\zoe\\Zoë & co.png", "../../Zoë & co.jpg"])
def test_a_picture_is_found_after_a_move(read, spelt):
    on_a_mac = unicodedata.normalize("NFD", "images/Zoë & co.png")
    dlib = IMGLAB.replace(b"a.png", spelt.encode())
    for files in ({"labels.json": coco(file_name=spelt)}, {"labels.xml": dlib}):
        assert read(files | {on_a_mac: png()}).frames[0].points_px[1].tolist() == [60, 40]


def test_points_belong_to_the_upright_picture(read):
    exif, jpeg = PIL.Image.Exif(), BytesIO()
    exif[PIL.Image.ExifTags.Base.Orientation] = 6
    PIL.Image.new("L", (120, 100)).save(jpeg, "JPEG", exif=exif)
    assert read({"a.json": coco(), "a.jpg": jpeg.getvalue()}).frames[0].image.shape == (120, 100)
    with pytest.raises(InputError, match="labelled at 120 × 100, but is 100 × 120 when upright"):
        read({"a.json": coco(width=120, height=100), "a.jpg": jpeg.getvalue()})


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp"])
def test_dlib_gets_upright_pixels_and_other_pictures_stay_as_they_are(tmp_path, kind):
    upright = np.add.outer(np.arange(40), 3 * np.arange(60)).astype(np.uint8)
    exif = PIL.Image.Exif()
    files = [tmp_path / f"{name}.{kind}" for name in ("plain", "turned")]
    for file, image, orientation in zip(files, (upright, np.rot90(upright)), (1, 6), strict=True):
        exif[PIL.Image.ExifTags.Base.Orientation] = orientation
        PIL.Image.fromarray(image).save(file, exif=exif)
    labels = LabelFile(
        PointScheme(("a",)), [Annotation(it.name, {"a": Mark(5, 9)}) for it in files]
    )

    def exported(format_name):
        write_zip(tmp_path / "out.zip", format_name, labels, files)
        with ZipFile(tmp_path / "out.zip") as archive:
            return [archive.read(file.name) for file in files]

    plain, turned = exported("imglab")
    assert abs(np.array(PIL.Image.open(BytesIO(turned)).convert("L"), int) - upright).mean() < 2
    assert exported("coco") == [plain, files[1].read_bytes()] and plain == files[0].read_bytes()


def test_a_folder_and_a_label_file(tmp_path):
    for name, data in {"annotations/all.json": coco(), "images/default/a.png": png()}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(data)
    for path in (tmp_path, tmp_path / "annotations" / "all.json"):
        assert read_labels(path).scheme == PointScheme(("a", "b", "c"), ((0, 1),))


PLAIN = "<image name='{}.png'><points label='face' points='{}'/></image>"
UNEVEN = f"<annotations>{PLAIN.format('a', '5,5;6,6')}{PLAIN.format('b', '5,5')}</annotations>"
BOMB = '<!DOCTYPE d [<!ENTITY e SYSTEM "a.png">]><dataset>&e;</dataset>'


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "found no labelled points"),
        ({"a.pts": PTS.replace(b" 3\n", b" 4\n")}, "a.pts: n_points is 4, but 3"),
        ({"a.pts": PTS.replace(b"31.5", b"31,5")}, "a.pts: line 4: expected two numbers"),
        ({"a.pts": PTS[:-1]}, "cut short"),
        ({"a.pts": b"30 inf"}, "not a number"),
        ({"a.pts": b"300 400"}, "outside its 100 × 120"),
        ({"a.pts": b"0.3 0.4\n0.6 0.4"}, "fractions"),
        ({"a.pts": b"5 5\n" * 257}, "1 to 256 points"),
        ({"b.pts": PTS}, "b.pts: there is no .* picture"),
        ({"a.pts": PTS, "a.jpg": png()}, "could mean"),
        ({"a.pts": PTS, "a.png": png()[:99]}, "a.png: "),
        ({"a.pts": PTS, "b.pts": b"5 5", "b.png": png()}, "b.pts: its points differ"),
        ({"a.json": coco(faces=2)}, "one face a picture"),
        ({"a.json": coco(names="ab")}, "each of 2 keypoints"),
        ({"a.json": coco(names="aab")}, "two points are named 'a'"),
        ({"a.json": coco(names="a\nb")}, "printable"),
        ({"a.json": coco(id=8)}, "not listed"),
        ({"a.json": coco(file_name=None)}, "images.0.file_name"),
        ({"a.json": coco()[:-9]}, "a.json: not readable as JSON"),
        ({"a.json": b"[" * 100_000 + b'"keypoints"'}, "not readable as JSON"),
        ({"a.xml": CVAT[:-9]}, "a.xml: not readable as XML"),
        ({"a.xml": BOMB}, "not readable as XML"),
        ({"a.xml": "<annotations><track/></annotations>"}, "video format"),
        ({"a.xml": UNEVEN}, "1 points in 'b.png', but 2"),
        ({"a.xml": IMGLAB.replace(b"'10' x", b"'2' x")}, "two points named '2'"),
        ({"../a.pts": PTS}, "leads outside"),
        ({"/a.pts": PTS}, "leads outside"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_cause(read, files, cause):
    with pytest.raises(InputError, match=cause):
        read({"a.png": png()} | files)


def test_labels_in_a_zip_reach_no_file_outside_it(read, tmp_path):
    (tmp_path / "private.png").write_bytes(png())
    with pytest.raises(InputError, match="there is no"):
        read({"a.json": coco(file_name=str(tmp_path / "private.png"))})


def test_a_zip_that_cannot_be_read_is_refused(read):
    with pytest.raises(InputError, match="cut short"):
        read(zipped(noise_labels())[:-30])
    with pytest.raises(InputError, match="deflate"):
        read(zipped(noise_labels(), ZIP_BZIP2))
    with pytest.raises(InputError, match="damaged in the zip"):
        read(zipped(noise_labels(), ZIP_STORED).replace(b"n_points", b"N_POINTS"))


def test_limits(read, monkeypatch):
    frames = {f"{n}.{end}": b"5 5" for n in range(MAX_FRAMES + 1) for end in ("png", "pts")}
    for files, cause in (
        (frames, "1,000 labelled frames"),
        ({f"{n:060000}": b"" for n in range(310)}, "lists more than 120,000"),
        ({"a.pts": b"5\n" * 35_000}, "64 KiB"),
        ({"deep/" * 17 + "a.pts": PTS}, "16 deep"),
        ({"a.json": coco() + bytes(33 * 2**20)}, "a.json: larger than the limit of 32 MiB"),
    ):
        with pytest.raises(TooLargeError, match=cause):
            read(files)
    monkeypatch.setattr(bundle, "MAX_UNPACKED_BYTES", 999)
    with pytest.raises(TooLargeError, match="unpacks"):
        read({"a.pts": PTS, "a.png": png()})
    monkeypatch.setattr(bundle, "MAX_FILES", 9)
    with pytest.raises(TooLargeError, match="more than 9 files"):
        read(dict.fromkeys("0123456789", b""))


WORDS = [b"", b"-", b"1e999", b"NaN", b"null", b"[]", b"{}", b'"', b"\\ud800", b"\\u0000", b"&#10;"]
SPLICES = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 8), st.sampled_from(WORDS) | st.binary(max_size=4)),
    min_size=1,
    max_size=3,
)


def spliced(data, splices):
    for share, length, inserted in splices:
        start = int(share * len(data))
        data = data[:start] + inserted + data[start + length :]
    return data


@settings(max_examples=600, derandomize=True, deadline=None)
@given(st.sampled_from(list(SAMPLES)), SPLICES, st.booleans())
def test_damage_gives_sound_labels_or_a_refusal_in_one_line(read, file, splices, in_zip):
    files = {"a.png": png(8, 8) if in_zip else png(), file: SAMPLES[file]}
    try:
        labels = read(
            spliced(zipped(files), splices)
            if in_zip
            else files | {file: spliced(files[file], splices)}
        )
    except InputError as error:
        assert str(error).isprintable()
    else:
        assert all(np.isfinite(frame.points_px).any() for frame in labels.frames)
