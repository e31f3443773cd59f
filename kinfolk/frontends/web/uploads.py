"""Files that the page sends."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from io import BytesIO
from typing import cast
from urllib.parse import unquote

from aiohttp import BodyPartReader, web

from kinfolk.errors import BadInputError, RefusedError
from kinfolk.files import MediaFile
from kinfolk.frontends.bodies import file_name, read_file, uploading
from kinfolk.frontends.budget import UploadBudget

MAX_UPLOAD_BYTES = 100_000_000
MAX_UPLOAD_FILES = 100


class TooLargeError(RefusedError):
    http_status = 413

    def __init__(self) -> None:
        super().__init__(
            f"The page takes up to {MAX_UPLOAD_FILES} files and {MAX_UPLOAD_BYTES // 10**6} MB "
            "at a time. Add them in several goes."
        )


@asynccontextmanager
async def uploaded(request: web.Request, budget: UploadBudget) -> AsyncIterator[list[MediaFile]]:
    """Ingress passes on no length. Such an upload is given the most, and is refused past that."""
    if request.content_type != "multipart/form-data":
        raise BadInputError("An upload is a form with files.")
    if (left_bytes := request.content_length or MAX_UPLOAD_BYTES) > MAX_UPLOAD_BYTES:
        raise TooLargeError
    files: list[MediaFile] = []
    async with budget.holding(left_bytes, request), AsyncExitStack() as in_hand:
        with uploading():
            parts = await request.multipart()
            while isinstance(part := await parts.next(), BodyPartReader):
                if len(files) == MAX_UPLOAD_FILES:
                    raise TooLargeError
                # The page encodes each name, since a browser's own escaping cannot be undone.
                name = unquote(file_name(part))
                try:
                    files.append(file := await read_file(part, name, left_bytes, in_hand))
                except RefusedError:
                    raise TooLargeError from None
                left_bytes -= len(cast("BytesIO", file.contents).getvalue())
        yield files
