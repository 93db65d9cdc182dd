"""From what people hand in to bots: a course site's download, one upload, and a course's roster."""

from .detection import is_paperwork
from .download import read_download, stem_of
from .entry import Upload, take_in
from .joining import Joined, join
from .naming import choose_names
from .roster import read_rows
from .sites import Submission
from .unpacking import Allowance
