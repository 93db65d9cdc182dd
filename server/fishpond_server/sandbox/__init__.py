"""Confining a command with bubblewrap, and fetching packages for it. It knows nothing of bots."""

from .bubblewrap import BUILD_LIMITS, Sandbox, as_inside, run_confined
from .fetching import fetches_for, is_setting, keep_cache, run_fetching, write_settings
from .inside import FOLDER
from .installing import run_installer
from .mounts import TOOLS, view
from .self_test import require_sandbox
from .trees import MAX_FILES, copy_tree, drop_stray_links, sized, walk_tree
