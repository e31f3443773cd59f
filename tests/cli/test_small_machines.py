"""The command on a machine with little memory, or an old processor."""

import json
import os
import platform
import subprocess
import sys

import pillow_heif
import pytest
from PIL import Image

from tests.support import samples

PLACE_PX, TIMES = (7000, 5000), 4


def huge_photo(path, mode="RGB", **options):
    """100 megapixels, with Ada far from the corner."""
    image = Image.new(mode, (12_000, 8400), "grey")
    with Image.open(samples.photo("Ada")) as ada:
        image.paste(ada.resize((TIMES * ada.width, TIMES * ada.height)), PLACE_PX)
    image.save(path, compress_level=1, **options)
    return path


def measured(kinfolk, *words):
    """Return what the command prints, and the most memory that it held in bytes."""
    # A process starts with the peak of the one that it was forked from, so a small one does that.
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", script, *kinfolk.command, *words]
    *lines, peak_kib = subprocess.check_output(command, env=os.environ | kinfolk.env).splitlines()
    return lines, 1024 * int(peak_kib)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "mode"), [("a.png", "RGB"), ("a.png", "RGBA"), ("a.jpg", "RGB")])
def test_100_megapixels_take_under_a_gigabyte_and_keep_their_places(enrolled, tmp_path, name, mode):
    path = huge_photo(tmp_path / name, mode)
    lines, peak = measured(enrolled, "identify", "--json", path, path)
    assert peak < 10**9
    (face,) = json.loads(lines[0])["faces"]
    (small,) = enrolled.json("identify", samples.photo("Ada"))[0]["faces"]
    expected = [TIMES * part + at for part, at in zip(small["box"], (*PLACE_PX, 0, 0), strict=True)]
    assert (face["person"], face["box"]) == ("Ada", pytest.approx(expected, abs=60))
    assert measured(enrolled, "enroll", "Ada", path)[1] < 10**9


@pytest.mark.slow
def test_a_phones_largest_heic_takes_under_a_gigabyte(enrolled, tmp_path):
    pillow_heif.register_heif_opener()
    quickly = {"tile_size": 512, "enc_params": {"preset": "ultrafast"}}
    lines, peak = measured(
        enrolled, "identify", "--json", huge_photo(tmp_path / "a.heic", **quickly)
    )
    assert peak < 0.93 * 10**9  # Which leaves room for 108 megapixels.
    (face,) = json.loads(lines[0])["faces"]
    assert (face["person"], face["box"][:2]) == ("Ada", pytest.approx(PLACE_PX, abs=800))


def test_a_file_that_exhausts_the_memory_is_named_and_the_others_go_on(enrolled, tmp_path):
    Image.new("1", (12_000, 8400)).save(path := tmp_path / "huge.png")
    script = """
import re, resource, sys
from kinfolk.cli.main import main

def limit(event, arguments):
    if event == "open" and str(arguments[0]).endswith("huge.png"):
        held = 1024 * int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1])
        resource.setrlimit(resource.RLIMIT_DATA, (held + 150_000_000,) * 2)

sys.addaudithook(limit)
main()
"""
    enrolled.command = [sys.executable, "-c", script]
    process = enrolled.spawn(
        "identify", "--json", path, samples.photo("Ben"), stdout=subprocess.PIPE
    )
    huge, other = map(json.loads, process.communicate()[0].splitlines())
    assert f"{path} needs more memory" in huge["error"]
    assert other["person"] == "Ben"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it emulates an older x86 processor")
def test_a_processor_without_x86_64_v2_is_named_as_the_cause(kinfolk, tmp_path):
    """`kvm64` was long Proxmox's default. QEMU looks for files under `-L` first."""
    (tmp_path / "proc").mkdir()
    (tmp_path / "proc/cpuinfo").write_text("processor\t: 0\nflags\t\t: fpu sse sse2 pni cx16\n")
    emulator = ["prlimit", "--core=0", "qemu-x86_64", "-cpu", "kvm64", "-L", tmp_path]
    kinfolk.command = [*emulator, *kinfolk.command]
    process = kinfolk.spawn("people", stderr=subprocess.PIPE)
    told = process.communicate()[1]
    assert process.returncode == 1
    assert "x86-64-v2" in told
    assert "CPU type to `host`" in told
