"""`count`, through the real decoder and ONNX Runtime, on clips whose true counts are known."""

import csv
import json
import math
import struct
from collections import Counter

import pytest
from footage import HEADINGS, SIDE, TRUCK, Canvas, encode, ffmpeg, junction_outlines, make_clip, write_lanes
from tiny_detector import make_constant, make_detector

FLOWS = {bound + way: flow for bound in HEADINGS for way, flow in zip("LTR", (3, 5, 2), strict=True)}


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def made(movements):
    return {move: vehicles for move, vehicles in movements.items() if vehicles}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("count")


@pytest.fixture(scope="module")
def detector(folder):
    return make_detector(folder / "tiny.onnx")


@pytest.fixture(scope="module")
def clip(folder):
    return make_clip(folder / "junction.mp4", FLOWS, duration_s=70)


@pytest.fixture(scope="module")
def short(folder):
    return make_clip(folder / "short.mp4", {"NBL": 15, "NBT": 15}, duration_s=20)


@pytest.fixture
def count(greenwise, detector):
    """The summary, with these settings. A failed count gives (summary or None, message)."""

    def run(video, *args, model=detector, status=0, **settings):
        (greenwise.folder / "config.json").write_text(json.dumps({"count": settings}))
        result = greenwise(
            "count", video, "--detector", model, "--config=config.json", "--json", *args, status=status
        )
        summary = json.loads(result.stdout or "null")
        return (summary, result.stderr.splitlines()[-1]) if status else summary

    return run


@pytest.fixture
def detections(count, tmp_path):
    """The boxes in a picture that are not duplicates, from left to right."""

    def run(picture, *args, **settings):
        out = tmp_path / f"out{len(list(tmp_path.iterdir()))}"
        count(picture, "--out", out, *args, write_detections=True, low_confidence=0.25, **settings)
        kept = [row for row in rows(out / "detections.csv") if row["duplicate"] == "0"]
        boxes = [
            [float(row[key]) for key in ("x", "y", "width", "height", "angle_rad")] + [row["class"]]
            for row in kept
        ]
        return sorted(boxes)

    return run


# ---- Counts ----


def test_a_drifting_junction_gives_the_true_counts_in_every_file(count, clip, tmp_path):
    summary = count(clip.video, "--lanes", clip.lanes, "--out=out", "--start=2026-03-04T23:59:00")
    assert made(summary["movements"]) == clip.movements and clip.movements.total() > 25
    assert (summary["frames"], summary["duration_s"], summary["complete"]) == (350, 70, True)
    assert summary["drift"]["max_turn_deg"] == pytest.approx(math.degrees(0.09), abs=0.1)
    assert summary == json.loads((tmp_path / "out/summary.json").read_text())
    for lane in (lane for lane in summary["lanes"] if lane["role"] == "entry"):
        name, bound, turns = lane["name"], lane["direction"], lane["turns"]
        expected = {"L": 0, "T": 0, "R": 0} | {
            way: clip.movements[bound + way] for way in ("L", "TR")[lane["index"]]
        }
        assert {"L": turns["left"], "T": turns["through"], "R": turns["right"]} == expected
        assert lane["flow_per_minute"] == pytest.approx(sum(expected.values()) * 60 / 70, abs=0.001)
        assert lane["present"] == pytest.approx(clip.present[name], abs=0.2)
        assert lane["queue"] == pytest.approx(clip.queue[name], abs=0.2)
        assert len(lane["recent"]) == 12

    table, found = rows(tmp_path / "out/counts.csv"), Counter()
    for row in table:
        found[row["direction"] + row["movement"][0].upper()] += int(row["vehicles"])
    assert made(found) == clip.movements
    assert sum(int(row["vehicles"]) for row in table if row["class"] == "truck") == clip.trucks > 0
    bins = {("2026-03-04 23:59:00", "2026-03-05 00:00:00"), ("2026-03-05 00:00:00", "2026-03-05 00:00:10")}
    for name in ("counts.csv", "lanes.csv"):
        assert {(row["start_time"], row["end_time"]) for row in rows(tmp_path / "out" / name)} == bins


def test_without_drift_correction_the_same_clip_is_miscounted(count, clip):
    summary = count(clip.video, "--lanes", clip.lanes, "--rate=2.5", stabilise=False)
    assert any(lane["turns"]["left"] for lane in summary["lanes"] if lane["index"] == 1)


def test_turns_come_from_headings_without_exits_at_a_low_rate(count, clip, tmp_path):
    lanes = write_lanes(tmp_path / "lanes.json", junction_outlines(exits=False))
    summary = count(
        clip.video, "--lanes", lanes, "--rate=2", model=make_detector(tmp_path / "o.onnx", "oriented")
    )
    assert made(summary["movements"]) == clip.movements
    assert summary["frames"] == 140


def test_without_lanes_the_whole_frame_is_counted(greenwise, detector, short):
    text = greenwise("count", short.video, "--detector", detector).stdout
    row = next(line.split() for line in text.splitlines() if line.startswith("  NB"))
    u_turns, left, through, right = map(int, row[1:])
    assert (u_turns, left, right) == (0, short.movements["NBL"], 0)
    assert 0 < through <= short.movements["NBT"]  # one that is still in view might yet turn
    assert "top of the picture for north" in text


def test_results_do_not_depend_on_threads(count, short, tmp_path):
    for threads in (1, 3):
        count(
            short.video,
            "--lanes",
            short.lanes,
            f"--threads={threads}",
            f"--out={threads}",
            write_detections=True,
        )
    for name in ("summary.json", "counts.csv", "lanes.csv", "detections.csv", "annotated.mp4"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "3" / name).read_bytes()
    played = ffmpeg(
        "-i",
        tmp_path / "1/annotated.mp4",
        "-vf",
        "crop=256:256:0:0",
        "-pix_fmt",
        "rgb24",
        "-f",
        "rawvideo",
        "-",
        capture_output=True,
    ).stdout
    assert len(played) == 100 * SIDE * SIDE * 3
    yellow = [i for i in range(0, SIDE * SIDE * 3, 3) if played[i] > 180 and played[i] - played[i + 2] > 60]
    assert len(yellow) > 500


@pytest.mark.parametrize("noise", [0, 25])
def test_traffic_on_bare_ground_is_not_taken_for_drift(count, tmp_path, noise):
    frames = [Canvas(SIDE, SIDE) for _ in range(20)]
    for number, frame in enumerate(frames):
        for place in range(30):
            frame.vehicle(complex(20 + 28 * (place % 5) + 3 * number, 30 + 36 * (place // 5)), 1)
    encode(frames, tmp_path / "bare.mp4", "-vf", f"format=yuv420p,noise=c0s={noise}:c0f=t")
    summary = count("bare.mp4")
    assert (summary["vehicles"], summary["drift"], summary["lanes"][0]["queue"]) == (30, None, 0)


def test_a_close_camera_on_an_empty_road_misses_none_of_the_first_cars(count, tmp_path):
    frames = [Canvas(64, 64) for _ in range(150)]
    for first, heading in ((58, 1), (90, -1), (120, 1)):
        for step in range(14):
            frames[first + step].vehicle(32 + 30j + heading * (6 * step - 39), heading)
    encode(frames, tmp_path / "close.mp4", "-vf", "scale=256:256")
    summary, again = (count("close.mp4", f"--threads={threads}") for threads in (1, 3))
    assert (summary["vehicles"], made(summary["movements"])) == (3, {"EBT": 2, "WBT": 1})
    assert summary["detector"]["scale"] == 0.25 and summary == again


# ---- Detectors ----


@pytest.fixture(scope="module")
def still(folder):
    canvas = Canvas(240, 150)
    canvas.vehicle(41 + 30j, 1)
    canvas.vehicle(150 + 101j, 1j, TRUCK)
    return canvas.save(folder / "still.png")


STILL = [[41, 30, 12, 6, 0, "car"], [150, 101, 6, 16, 0, "truck"]]


def close(boxes, tolerance=0.7):
    return [pytest.approx(box, abs=tolerance) for box in boxes]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"layout": "oriented"},
        {"layout": "end_to_end"},
        {"dynamic": True},
        {"half": True},
        {"names": '{"0": "Van", "1": "large-vehicle"}'},
    ],
    ids=str,
)
def test_each_kind_of_model_finds_the_same_boxes(detections, still, tmp_path, options):
    assert detections(still, model=make_detector(tmp_path / "model.onnx", **options)) == close(STILL)


def test_oriented_boxes_have_their_angle(detections, tmp_path):
    canvas = Canvas(SIDE, SIDE)
    canvas.vehicle(100 + 100j, complex(math.cos(0.5), math.sin(0.5)))
    (box,) = detections(canvas.save(tmp_path / "a.png"), model=make_detector(tmp_path / "o.onnx", "oriented"))
    assert box[4] == pytest.approx(0.5, abs=0.05)


def test_a_model_without_names_says_what_was_assumed(count, still, tmp_path):
    summary = count(still, model=make_detector(tmp_path / "model.onnx", names=None))
    assert summary["vehicles"] == 2 and "names no classes" in summary["notes"][0]


def test_a_vehicle_found_as_two_classes_counts_once_and_a_boat_not_at_all(count, still, tmp_path):
    columns = [(20, 30, 12, 6, 0.9, 0, 0), (21, 30, 13, 6, 0, 0.8, 0), (50, 30, 12, 6, 0.5, 0, 0.6)]
    values = [value for row in zip(*columns, strict=True) for value in row]
    model = make_constant(tmp_path / "m.onnx", (1, 7, 3), values, names="{0: 'car', 1: 'truck', 2: 'boat'}")
    assert count(still, model=model, tiles=False)["vehicles"] == 1


@pytest.mark.parametrize(("rows", "car", "truck", "other"), [(84, 2, 7, 0), (20, 10, 9, 1), (14, 3, 5, 0)])
def test_known_data_sets_need_no_names(detections, tmp_path, rows, car, truck, other):
    values = [[0.0] * 84 for _ in range(rows)]
    for column, label in enumerate((car, truck, other)):
        for row, value in ((0, 10 + 20 * column), (1, 30), (2, 12), (3, 6), (4 + label, 0.9)):
            values[row][column] = value
    model = make_constant(tmp_path / "m.onnx", (1, rows, 84), [value for row in values for value in row])
    found = detections(Canvas(64, 64).save(tmp_path / "a.png"), model=model, tiles=False)
    assert found == close([[10, 30, 12, 6, 0, "car"], [30, 30, 12, 6, 0, "truck"]])


def test_oriented_boxes_end_to_end(detections, tmp_path):
    values = [20, 30, 12, 6, 0.9, 1, 0.5] + [50, 30, 12, 6, 0.9, 0, 0] + [0] * 7 * 298
    names = "{0: 'ship', 1: 'small vehicle'}"
    model = make_constant(tmp_path / "m.onnx", (1, 300, 7), values, names=names, task="obb")
    found = detections(Canvas(64, 64).save(tmp_path / "a.png"), model=model, tiles=False)
    assert found == close([[20, 30, 12, 6, 0.5, "car"]], 0.01)


def test_a_large_frame_finds_its_scale_and_joins_its_seams(count, detections, tmp_path):
    canvas = Canvas(900, 500)
    places = [complex(15 + 29 * i, 20 + 15 * i) for i in range(30)]
    for place in places:
        canvas.vehicle(place, 1, TRUCK)
    picture = canvas.save(tmp_path / "large.png")
    assert detections(picture) == close([[at.real, at.imag, 16, 6, 0, "truck"] for at in places], 1.5)
    blind = count(picture, tiles=False)
    assert blind["vehicles"] == 0 and "no vehicle was found" in blind["notes"][0]
    whole = count(picture, scale=1)
    corner = count(
        picture,
        "--lanes",
        write_lanes(tmp_path / "l.json", {"corner": [[0, 0], [150, 100]]}, 900, 500),
        scale=1,
    )
    assert (whole["vehicles"], corner["vehicles"], corner["lanes"][0]["present"]) == (30, 5, 5)
    assert corner["detector"]["tiles"] == 1 < whole["detector"]["tiles"]


@pytest.mark.parametrize(
    ("shape", "options", "words"),
    [
        ((1, 1000), {}, "unknown model layout: its output has the shape [1,1000]"),
        ((1, 252, 85), {}, "its output has the shape [1,252,85]"),
        ((1, 9, 84), {"names": "{0: 'car'}"}, "its output has the shape [1,9,84]"),
        ((1, 5, 84), {"input_shape": (1, 64, 64, 3)}, "its input has the shape [1,64,64,3]"),
        (
            (1, 6, 84),
            {"names": "{0: 'cat', 1: 'dog'}"},
            "none of its classes is a vehicle by name (cat, dog)",
        ),
    ],
)
def test_unknown_models_are_refused(greenwise, still, tmp_path, shape, options, words):
    make_constant(tmp_path / "odd.onnx", shape, [0] * math.prod(shape), **options)
    assert words in greenwise.error("count", still, "--detector=odd.onnx", "--out=out")
    assert not (tmp_path / "out").exists()


# ---- Pictures and videos ----


def test_a_still_has_no_queue_or_flow_and_is_annotated(count, still, tmp_path):
    summary = count(still, "--out=out")
    (lane,) = summary["lanes"]
    assert (summary["frames"], summary["vehicles"], lane["present"], lane["queue"]) == (1, 2, 2, None)
    assert count("out/annotated.jpg", tiles=False)["height"] == 150


@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, "hflip"), (3, "hflip,vflip"), (5, "transpose=0"), (6, "transpose=2"), (8, "transpose=1")],
)
def test_photographs_are_turned_as_their_exif_says(detections, still, tmp_path, orientation, stored):
    ffmpeg("-i", still, "-vf", stored, "-q:v", 1, "-pix_fmt", "yuvj444p", tmp_path / "stored.jpg")
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, orientation, 0, 0)
    jpeg = (tmp_path / "stored.jpg").read_bytes()
    (tmp_path / "photo %d.jpg").write_bytes(
        jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:]
    )
    assert detections("photo %d.jpg") == close(STILL)


def test_a_rotated_video_is_turned_upright(count, short, tmp_path):
    ffmpeg("-i", short.video, "-vf", "transpose=1", "-c:v", "mpeg4", "-q:v", 2, tmp_path / "side.mp4")
    ffmpeg("-display_rotation", 90, "-i", tmp_path / "side.mp4", "-c", "copy", tmp_path / "tagged.mp4")
    assert made(count("tagged.mp4", "--lanes", short.lanes)["movements"]) == short.movements


def test_frames_are_picked_by_time(count, short, tmp_path):
    ffmpeg(
        "-i",
        short.video,
        "-vf",
        "fps=30,setpts=PTS+100/TB",
        "-c:v",
        "mpeg4",
        "-bf",
        2,
        "-q:v",
        2,
        tmp_path / "fast.mkv",
    )
    summary = count("fast.mkv", "--lanes", short.lanes)
    assert (summary["frames"], summary["duration_s"]) == pytest.approx((100, 20), abs=0.1)
    assert made(summary["movements"]) == short.movements
    uneven = "select='lt(t,8)+not(mod(n,2))+eq(n,99)'"
    ffmpeg(
        "-i",
        short.video,
        "-vf",
        uneven,
        "-fps_mode",
        "vfr",
        "-c:v",
        "mpeg4",
        "-q:v",
        2,
        tmp_path / "uneven.mkv",
    )
    summary = count("uneven.mkv", "--lanes", short.lanes)
    assert (summary["frames"], summary["duration_s"], made(summary["movements"])) == (71, 20, short.movements)


def test_a_stream_may_change_size_and_restart_its_clock(count, short, tmp_path):
    parts = ["trim=0:8", "trim=8:20,setpts=PTS-STARTPTS,scale=384:384"]
    encoded = [
        ffmpeg(
            "-i",
            short.video,
            "-vf",
            part,
            "-c:v",
            "mpeg2video",
            "-q:v",
            2,
            "-f",
            "mpegts",
            "-",
            capture_output=True,
        ).stdout
        for part in parts
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(encoded))
    summary = count("joined.ts", "--lanes", short.lanes, skip_damage=True)
    assert made(summary["movements"]) == short.movements
    assert summary["duration_s"] == pytest.approx(20, abs=0.5)


# ---- Faults ----


@pytest.mark.parametrize("container", ["mp4", "mkv", "avi"])
def test_a_cut_video_keeps_its_counts(count, clip, tmp_path, container):
    whole = tmp_path / f"whole.{container}"
    ffmpeg("-i", clip.video, "-c", "copy", "-movflags", "+faststart", whole)
    (tmp_path / f"cut.{container}").write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    summary, message = count(f"cut.{container}", "--lanes", clip.lanes, "--out=out", "--rate=2", status=1)
    assert f"cut.{container}: the video is cut short" in message and "counts so far are in out" in message
    assert not summary["complete"] and 25 < summary["duration_s"] < 50
    assert (
        sum(int(row["vehicles"]) for row in rows(tmp_path / "out/counts.csv"))
        == sum(summary["movements"].values())
        > 5
    )
    assert summary == json.loads((tmp_path / "out/summary.json").read_text())
    ffmpeg("-xerror", "-i", tmp_path / "out/annotated.mp4", "-f", "null", "-")


def test_damage_stops_a_count_unless_it_is_to_be_skipped(count, short, tmp_path):
    damaged = bytearray(short.video.read_bytes())
    middle = len(damaged) // 2
    damaged[middle : middle + 3000] = bytes(3000)
    (tmp_path / "damaged.mp4").write_bytes(damaged)
    summary, message = count("damaged.mp4", status=1)
    assert "damaged.mp4: the video is damaged at" in message and summary["vehicles"] > 0
    assert count("damaged.mp4", "--threads=1", status=1) == count("damaged.mp4", "--threads=3", status=1)
    summary = count("damaged.mp4", skip_damage=True)
    assert summary["duration_s"] == 20 and any(
        "damaged frames were skipped" in note for note in summary["notes"]
    )


@pytest.mark.parametrize(
    ("camera", "words"),
    [
        ("geq=lum='if(gt(T,6),99,lum(X,Y))':cb='cb(X,Y)':cr='cr(X,Y)'", "no longer matches the first frame"),
        ("pad=512:256,crop=256:256:'max(0,t-4)*12':0", 'until outline "EB 1" is outside the frame'),
    ],
)
def test_losing_the_road_is_an_error_that_keeps_the_counts(count, short, tmp_path, camera, words):
    ffmpeg("-i", short.video, "-vf", camera, "-c:v", "mpeg4", "-q:v", 2, tmp_path / "away.mp4")
    summary, message = count("away.mp4", "--lanes", short.lanes, status=1, max_lost_s=2)
    assert words in message and not summary["complete"] and summary["vehicles"] > 0


def test_files_that_are_no_video_or_model_are_named(greenwise, detector, short, still, tmp_path):
    (tmp_path / "noise.mp4").write_bytes(bytes(range(256)) * 9)
    (tmp_path / "empty.jpg").touch()
    ffmpeg("-i", short.video, "-frames:v", 1, tmp_path / "whole.jpg")
    whole = (tmp_path / "whole.jpg").read_bytes()
    (tmp_path / "cut.jpg").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "empty.mp4").touch()
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", tmp_path / "sound.mp4")
    assert "it holds no video" in greenwise.error("count", "sound.mp4", "--detector", detector)
    for name in ("noise.mp4", "empty.jpg", "empty.mp4", "cut.jpg", "missing.mp4"):
        assert greenwise.error("count", name, "--detector", detector).startswith(f"greenwise: {name}: ")
    assert "noise.mp4: ONNX Runtime: " in greenwise.error("count", still, "--detector=noise.mp4")


@pytest.mark.parametrize(
    ("outlines", "size", "words"),
    [
        (
            {"NB 1": [[10, 10], [400, 10], [10, 90]]},
            (240, 150),
            '"NB 1": the point (400, 10) is outside the frame',
        ),
        ({"NB 1": [[10, 10], [20, 20], [30, 30]]}, (240, 150), "encloses no part of the frame"),
        ({"NB 1": [[10, 10], [20, "a"], [30, 30]]}, (240, 150), "point 2 must be two numbers"),
        ({"NB 1": [[10, 10], [20, 20]]}, (150, 240), "drawn on a picture of 150x240"),
        ({}, (240, 150), "must list from 1 to 256 outlines"),
    ],
)
def test_bad_outlines_are_named(greenwise, detector, still, tmp_path, outlines, size, words):
    write_lanes(tmp_path / "lanes.json", outlines, *size)
    assert words in greenwise.error("count", still, "--detector", detector, "--lanes=lanes.json")


def test_outlines_from_a_larger_copy_are_scaled_and_their_names_stay_text(count, still, tmp_path):
    outlines = {'=SUM(1,"2")': [[200, 100], [0, 0]], "southbound_2": [[280, 180], [320, 220]]}
    lanes = count(still, "--lanes", write_lanes(tmp_path / "l.json", outlines, 480, 300), "--out=out")[
        "lanes"
    ]
    found = [(lane["role"], lane["direction"], lane["index"], lane["present"]) for lane in lanes]
    assert found == [("zone", None, 0, 1), ("entry", "SB", 1, 1)]
    assert rows(tmp_path / "out/lanes.csv")[0]["lane"] == '\'=SUM(1,"2")'


def test_wrong_usage_and_a_used_folder_are_refused(greenwise, detector, still, tmp_path):
    assert "--detector is missing" in greenwise.error("count", still, status=2)
    for option in ("--rate=0", "--rate=fast", "--start=07:15", "--start=2026-02-30T07:15"):
        assert option.split("=")[0] in greenwise.error(
            "count", still, "--detector", detector, option, status=2
        )
    (tmp_path / "mine.txt").touch()
    greenwise.error("count", still, "--detector", detector, "--out=.")


def test_the_program_runs_without_its_video_module(greenwise, detector, still, tmp_path):
    copy = tmp_path / "greenwise"
    copy.write_bytes(greenwise.program.read_bytes())
    copy.chmod(0o755)
    greenwise.program = copy
    assert "video is unavailable" in greenwise.error("count", still, "--detector", detector)
