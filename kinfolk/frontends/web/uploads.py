"""Files that the page sends."""

from aiohttp import BodyPartReader, web

from kinfolk.errors import BadInputError, RefusedError
from kinfolk.files import MediaFile
from kinfolk.frontends.bodies import read_file, uploading

MAX_UPLOAD_BYTES = 100_000_000
MAX_UPLOAD_FILES = 100


class TooLargeError(RefusedError):
    http_status = 413

    def __init__(self) -> None:
        super().__init__(
            f"The page takes up to {MAX_UPLOAD_FILES} files and {MAX_UPLOAD_BYTES // 10**6} MB "
            "at a time. Send fewer, or use `kinfolk enroll NAME PATH`."
        )


async def read_files(request: web.Request) -> list[MediaFile]:
    if request.content_length is None or request.content_type != "multipart/form-data":
        raise BadInputError("An upload is a form with files, and states its length.")
    if request.content_length > MAX_UPLOAD_BYTES:
        raise TooLargeError
    files: list[MediaFile] = []
    with uploading():
        parts = await request.multipart()
        while isinstance(part := await parts.next(), BodyPartReader):
            if len(files) == MAX_UPLOAD_FILES:
                raise TooLargeError
            files.append(await read_file(part, MAX_UPLOAD_BYTES))
    return files
