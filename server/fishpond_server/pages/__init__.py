"""Pure rendering, for the site, the reports and replays in one file."""

from .chances import review_data
from .charts import Curve, Meeting, Scale, grid
from .links import match_link, read_segment
from .match_page import page_for_file, running_page, stored_page
from .publishing import INDEX, publish
from .reports import OVERVIEW, PAGES, check_folder, write_reports
from .season_pages import (
    Entering,
    chosen_replays,
    own_replay,
    own_uploads,
    season_json,
    season_page,
    season_verdict,
)
from .templating import ASSETS, asset, prepare_templates, render, rules_in
from .viewer_data import running_data, seat_data, stored_data
