"""The limits on reading one file and all that it contains. Most are counts, so a file always reads the same."""

MB = 1024 * 1024

FILE_BYTES = 200 * MB
UNPACKED_BYTES = 1024 * MB
ARCHIVE_ENTRIES = 50_000
MEMBERS_READ = 500
ARCHIVE_DEPTH = 3

TEXT_CHARS = 4_000_000
NOTES = 50

NOTEBOOK_BYTES = 100 * MB
XML_BYTES = 40 * MB  # Of one part, which is held whole as a tree. Sheets are streamed.
XML_TAGS = 2_000_000
XML_TAGS_IN_ALL = 10_000_000

IMAGES = 40
IMAGE_SIDE = 1568
IMAGE_BYTES = 1 * MB
PIXELS = 64_000_000  # Of one picture.
PIXELS_IN_ALL = 600_000_000

PDF_PAGES = 5000
RENDERED_PAGES = 20
CONVERSIONS = 8

# For a library in native code, which cannot be counted or interrupted.
ISOLATED_SECONDS = 120
ISOLATED_BYTES = 2048 * MB
