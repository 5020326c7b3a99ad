"""Real frames, in the forms that people have them."""

import io
import shutil

import av
import numpy as np
import pytest
from mcap.writer import Writer
from PIL import Image, ImageOps
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

import anylane
from anylane.common.files import files_under
from anylane.datasets import real
from anylane.datasets.real import load_real
from anylane.datasets.recordings import read_frames, recordings
from anylane.datasets.scenes import Shape
from anylane.reports.media import encode_picture, encode_video

# Red, with a blue corner at the top left
FRAME = np.full((48, 64, 3), (255, 0, 0), np.uint8)
FRAME[:16, :32] = (0, 0, 255)
RAW = {
    **dict.fromkeys(("bgr8", "8UC3"), FRAME[..., ::-1]),
    "bayer_rggb8": np.take_along_axis(FRAME, (np.indices((48, 64, 1)) % 2).sum(axis=0), 2),
    "yuv422_yuy2": av.VideoFrame.from_ndarray(FRAME, "rgb24").to_ndarray(format="yuyv422"),
}
SHAPE, CAMERA = Shape(1, (24, 32)), "/bot/camera_node/image/compressed"


def assert_frames(path, count, frame=FRAME):
    frames = load_real(path, SHAPE)
    assert frames.shape == (count, 24, 32, 3)
    assert abs(frames.astype(int) - SHAPE.fit([frame])).mean() < 4


def test_a_videos_tags_need_not_be_unicode(tmp_path):
    (file := tmp_path / "drive.mp4").write_bytes(encode_video([FRAME] * 3, 30).replace(b"Lavf", b"\xe9\xffvf"))
    assert len(list(read_frames(file))) == 3


def write_bag(path, topics):
    """`topics` gives each an encoding. The bag holds three frames of each."""
    is_first = path.suffix.lower() == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if is_first else Stores.LATEST)
    stamp = store.types["builtin_interfaces/msg/Time"](0, 0)
    header = store.types["std_msgs/msg/Header"](*[0] * is_first, stamp, "")
    folder = path.with_name("bag")
    writer = (
        rosbag1.Writer(path)
        if is_first
        else rosbag2.Writer(folder, version=9, storage_plugin=rosbag2.StoragePlugin.MCAP)
    )
    with writer:
        for topic, encoding in topics.items():
            if encoding in ("jpeg", "jpeg, one damaged"):
                kind, fields = "CompressedImage", ("jpeg", np.frombuffer(encode_picture(FRAME, "jpeg"), np.uint8))
            else:
                rows = np.pad(RAW.get(encoding, FRAME).reshape(48, -1), ((0, 0), (0, 8)))
                kind, fields = "Image", (48, 64, encoding, 0, rows.shape[1], rows.ravel())
            connection = writer.add_connection(topic, kind := f"sensor_msgs/msg/{kind}", typestore=store)
            encode = store.serialize_ros1 if is_first else store.serialize_cdr
            for time in range(3):
                if encoding.endswith("damaged"):
                    fields = (
                        "jpeg",
                        np.frombuffer(encode_picture(FRAME, "jpeg")[: 300 if time == 1 else None], np.uint8),
                    )
                writer.write(connection, time + 1, encode(store.types[kind](header, *fields), kind))
    if not is_first:
        shutil.move(next(folder.glob("*.mcap")), path)
        shutil.rmtree(folder)
    return path


def test_pictures_of_any_size_mode_case_and_rotation(tmp_path):
    picture, exif = Image.fromarray(FRAME), Image.Exif()
    exif[0x0112] = 6  # to be shown turned clockwise
    (deep := tmp_path / "day 1" / "é").mkdir(parents=True)
    picture.resize((1001, 563), Image.Resampling.NEAREST).save(deep / "large.JPG")
    picture.rotate(90, expand=True).save(deep / "phone.Jpeg", exif=exif, quality=95, subsampling=0)
    for mode in ("RGBA", "P"):
        picture.convert(mode).save(tmp_path / f"{mode}.PNG")
    picture.convert("CMYK").save(tmp_path / "print.jpg", quality=95)
    picture.save(tmp_path / "misnamed.jpg", "png")
    for litter in ("._large.JPG", "notes.txt", "Thumbs.db"):
        (deep / litter).write_text("no picture")
    assert_frames(tmp_path, 6)


@pytest.mark.parametrize("mode", ["L", "LA", "I;16"])
def test_grey_pictures(tmp_path, mode):
    grey = np.tile(np.arange(0, 256, 4, np.uint8), (48, 1))
    picture = Image.fromarray(grey.astype(np.uint16) * 257) if mode == "I;16" else Image.fromarray(grey).convert(mode)
    picture.save(tmp_path / "grey.png")
    assert_frames(tmp_path / "grey.png", 1, np.dstack([grey] * 3))


def test_ten_bits_in_sixteen_are_not_black(tmp_path):
    grey = np.tile(np.arange(0, 256, 4, np.uint8), (48, 1))
    Image.fromarray(grey.astype(np.uint16) * 4).save(tmp_path / "grey.png")
    assert_frames(tmp_path, 1, np.dstack([grey] * 3))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation_is_as_pillow_shows_it(tmp_path, orientation):
    (exif := Image.Exif())[0x0112] = orientation
    Image.fromarray(FRAME).save(tmp_path / "a.png", exif=exif)
    with Image.open(tmp_path / "a.png") as picture:
        assert np.array_equal(*read_frames(tmp_path / "a.png"), ImageOps.exif_transpose(picture))


def test_a_link_to_its_own_folder_repeats_nothing(tmp_path):
    Image.fromarray(FRAME).save(tmp_path / "a.png")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert_frames(tmp_path, 1)


def test_a_ros_1_log_in_mcap(tmp_path):
    with rosbag1.Reader(write_bag(tmp_path / "log.bag", {CAMERA: "jpeg"})) as bag:
        messages = [content for *_, content in bag.messages()]
    (writer := Writer(str(tmp_path / "log.mcap"))).start("ros1")
    channel = writer.register_channel(
        CAMERA, "ros1", writer.register_schema("sensor_msgs/CompressedImage", "ros1msg", b"")
    )
    for time, content in enumerate(messages):
        writer.add_message(channel, time, content, time)
    writer.finish()
    assert_frames(tmp_path / "log.mcap", 3)


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_videos_are_upright(tmp_path, turns, is_mirrored):
    stored = encode_video([np.ascontiguousarray(np.rot90(FRAME[:, :: -1 if is_mirrored else 1], -turns))] * 4, 30)
    with av.open(io.BytesIO(stored)) as source, av.open(tmp_path / "drive.MOV", "w", format="mov") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(90 * turns, hflip=is_mirrored)
        for packet in source.demux():
            if packet.dts is not None:
                packet.stream = stream
                copy.mux(packet)
    assert_frames(tmp_path, 4)


@pytest.mark.parametrize("name", ["log.bag", "LOG.BAG", "log.mcap", "LOG.MCAP"])
@pytest.mark.parametrize(
    "topics",
    [
        {CAMERA: "jpeg", "/debug": "16UC1"},
        {"/bot/camera_node/image/raw": "rgb8", "/debug": "jpeg"},
        {"/eye/image_raw": "16UC1", "/eye/image_raw/compressed": "jpeg", "/eye/depth/image": "16UC1"},
        *({"/eye": encoding} for encoding in RAW),
    ],
)
def test_bags(tmp_path, name, topics):
    assert_frames(write_bag(tmp_path / name, topics), 3)


@pytest.mark.parametrize(
    ("topics", "message"),
    [({"/a": "jpeg", "/b": "jpeg"}, "several topics"), ({"/a": "16UC1"}, "16UC1"), ({}, "no frames")],
)
def test_a_bag_without_one_clear_camera_is_refused(tmp_path, topics, message):
    with pytest.raises(anylane.UserError, match=rf"log\.bag: .*{message}"):
        load_real(write_bag(tmp_path / "log.bag", topics), SHAPE)


@pytest.mark.parametrize("name", ["cut.jpg", "cut.png", "cut.mp4", "cut.mkv", "cut.bag", "cut.mcap"])
@pytest.mark.parametrize("share", [0, 0.7])
def test_a_damaged_file_is_named(tmp_path, name, share):
    noise = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    Image.fromarray(FRAME).save(tmp_path / "good.png")
    if (path := tmp_path / name).suffix in (".bag", ".mcap"):
        write_bag(path, {CAMERA: "jpeg"})
    elif path.suffix == ".mp4":
        path.write_bytes(encode_video([noise] * 4, 30))
    elif path.suffix == ".mkv":
        with av.open(path, "w") as video:
            stream = video.add_stream("mjpeg", 5, pix_fmt="yuvj420p", width=64, height=48)
            for frame in [*(av.VideoFrame.from_ndarray(noise, "rgb24") for _ in range(30)), None]:
                video.mux(stream.encode(frame))
        assert len(list(read_frames(path))) == 30
    else:
        Image.fromarray(noise).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(anylane.UserError, match=name):
        load_real(tmp_path, SHAPE)


def test_a_folder_without_frames_says_what_it_takes(tmp_path):
    with pytest.raises(anylane.UserError, match=r"holds no frames.*\.mcap"):
        load_real(tmp_path, SHAPE)


def test_too_many_frames_are_thinned_evenly_in_their_counted_order(tmp_path, monkeypatch):
    for number in range(20):
        Image.new("L", (4, 3), number).save(tmp_path / f"frame{number}.png")
    monkeypatch.setattr(real, "MOST_BYTES", 6 * 24 * 32 * 3)
    assert load_real(tmp_path, SHAPE)[:, 0, 0, 0].tolist() == [0, 4, 8, 12, 16]


def test_a_folder_is_walked_without_hidden_files_and_circles(tmp_path):
    (tmp_path / "day").mkdir()
    for name in ("day/1.png", ".DS_Store"):
        (tmp_path / name).touch()
    (tmp_path / "day" / "up").symlink_to(tmp_path)
    (tmp_path / "latest").symlink_to(tmp_path / "day")
    assert [name for name, _ in files_under(tmp_path)] == ["day/1.png", "latest/1.png"]
    assert recordings(tmp_path) == [tmp_path / "day" / "1.png"]
