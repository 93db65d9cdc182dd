import json
import os

from fishpond_bots import run

from .bot import LanguageModel
from .service import Service
from .settings import VARIABLE, Settings

settings = Settings(*json.loads(os.environ[VARIABLE]))
run(LanguageModel(settings, Service(settings)).choose)
