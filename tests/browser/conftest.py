from tests.rig.browser import browser, page, visitor  # noqa: F401
from tests.rig.sites import crowded, crowded_site, folder, site  # noqa: F401
