"""The makers' files: what each is, and where they publish it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Download:
    name: str
    size_bytes: int | None
    checksum: str
    """The algorithm, a colon and the digest."""
    addresses: tuple[str, ...]
    """Tried in turn. `{name}` stands for the file's name."""
    converter: str = ""
    """A module in `kinfolk.embeddings.conversion`. An optional network may need none."""

    @property
    def urls(self) -> list[str]:
        return [address.format(name=self.name) for address in self.addresses]

    def fits(self, path: Path) -> bool:
        """Whether there is a file of this one's size."""
        return path.is_file() and self.size_bytes in (None, path.stat().st_size)

    def is_at(self, path: Path) -> bool:
        """Whether the file there is this one, byte for byte."""
        if not self.fits(path):
            return False
        algorithm, digest = self.checksum.split(":")
        with path.open("rb") as file:
            return hashlib.file_digest(file, algorithm).hexdigest() == digest


def _opencv(model: str) -> tuple[str, ...]:
    zoo = "opencv/opencv_zoo/25f423d0e04c31a17254620e58febd7386da523b"
    return (
        f"https://huggingface.co/opencv/{model}/resolve/main/{{name}}",
        f"https://media.githubusercontent.com/media/{zoo}/models/{model}/{{name}}",
    )


_CAMPPLUS = "iic/speech_campplus_sv_zh_en_16k-common_advanced"
_SILERO = "snakers4/silero-vad/63d4a2a7bfce8cd9bb39ed8fa0afcb5236d73e01"
_FASTESTDET = "dog-qiuqiu/FastestDet/50473cd155cb088aa4a99e64ff6a4b3c24fa07e1"
_LRASD = "Junhua-Liao/LR-ASD/1b6dcd2d8fc2895683de6508ec6294ec47d388ca"

YUNET = Download(
    "face_detection_yunet_2023mar_int8bq.onnx",
    122_489,
    "sha256:49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    _opencv("face_detection_yunet"),
    "yunet",
)
SFACE = Download(
    "face_recognition_sface_2021dec_int8bq.onnx",
    10_667_852,
    "sha256:fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    _opencv("face_recognition_sface"),
    "sface",
)
SILERO = Download(
    "silero_vad_16k_op15.onnx",
    1_250_932,
    "sha256:59892301a48e373121ff29ef512598b4e5ff7ebba1a461e05d490fb3c21b354b",
    (f"https://raw.githubusercontent.com/{_SILERO}/src/silero_vad/data/{{name}}",),
    "silero",
)
CAMPPLUS = Download(
    "campplus_cn_en_common.pt",
    28_044_640,
    "sha256:92f29b94e6948786a26778c9e302525d185bb08c8b9f5252ed98776902840199",
    tuple(
        f"https://{host}/{path}"
        for host in ("modelscope.cn", "www.modelscope.cn", "www.modelscope.ai")
        for path in (
            f"api/v1/models/{_CAMPPLUS}/repo?Revision=v1.0.0&FilePath={{name}}",
            f"models/{_CAMPPLUS}/resolve/v1.0.0/{{name}}",
        )
    ),
    "campplus",
)
FASTESTDET = Download(
    "FastestDet.onnx",
    998_169,
    "sha256:31cb14c017fce347cb4c846ec62fdf00d76bb3beecdf4be21e7116ac67feb880",
    (f"https://raw.githubusercontent.com/{_FASTESTDET}/example/onnx-runtime/{{name}}",),
)
LRASD = Download(
    "finetuning_TalkSet.model",
    3_426_337,
    "sha256:6b4ef53694e874e96cf630198dc479c78aebb3993bbf166aee3d926dfe7d9342",
    (f"https://raw.githubusercontent.com/{_LRASD}/weight/{{name}}",),
    "lrasd",
)
