"""Files in, records out. `discover` finds trials without reading them, and `read` reads one."""

from store.readers.discovery import Found, discover
from store.readers.reading import read
