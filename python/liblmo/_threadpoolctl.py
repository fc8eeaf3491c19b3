"""Shows the library's threads to threadpoolctl, if that is installed, so that it can limit them."""

# mypy: disable-error-code="import-untyped,import-not-found"

from contextlib import suppress

from . import _context, _core

with suppress(ImportError):
    from threadpoolctl import LibController, register

    class Controller(LibController):  # type: ignore[misc]
        user_api = internal_api = "liblmo"
        # The wheel links the library into the extension, whose name other packages use too.
        filename_prefixes = ("_core.",)
        check_symbols = ("liblmo_extension",)

        def get_num_threads(self) -> int:
            return _context.default_threads()

        def set_num_threads(self, num_threads: int) -> None:
            _context.limit_threads(num_threads)

        def get_version(self) -> str:
            return _core.version_string()

    register(Controller)
