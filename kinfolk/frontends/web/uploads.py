"""Files that the page sends. They stay in memory, because a photo may show a visitor."""

import io

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from kinfolk.errors import BadInputError, RefusedError
from kinfolk.files import MediaFile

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
    try:
        parts = await request.multipart()
        while isinstance(part := await parts.next(), BodyPartReader):
            if len(files) == MAX_UPLOAD_FILES:
                raise TooLargeError
            contents = io.BytesIO()
            while chunk := await part.read_chunk(1 << 18):
                contents.write(chunk)
            contents.seek(0)
            name = (part.filename or "upload").encode(errors="replace").decode()
            files.append(MediaFile(name, contents))
    except (ConnectionError, HttpProcessingError, ValueError, AssertionError) as error:
        raise BadInputError("The upload was cut short. Nothing was added.") from error
    return files
