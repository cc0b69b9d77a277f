"""Turn pydantic's complaints into one message with a line and the nearest valid spelling."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from wavesweep.core.document import Document, Key
from wavesweep.core.errors import InputError, suggest
from wavesweep.core.settings import Settings


def validated[Parsed: Settings](
    settings: type[Parsed], values: Mapping[str, Any], document: Document, key: Key
) -> Parsed:
    try:
        return settings.parse(values)
    except ValidationError as error:
        # A misspelt key also makes the right one go missing, and it is the misspelling that needs fixing.
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise explain(problem, settings, document, key) from error


def explain(problem: ErrorDetails, settings: type[BaseModel], document: Document, key: Key) -> InputError:
    # pydantic puts the branches of a union in the path too.
    path = tuple(part for part in map(str, problem["loc"]) if not re.search(r"\[|^constrained-", part))
    given = problem["input"]
    if problem["type"] == "extra_forbidden":
        path = tuple(map(str, problem["loc"]))  # a misspelt key may hold a bracket too
        for part in path[:-1]:
            section = settings.model_fields[part].annotation if part in settings.model_fields else None
            settings = section if isinstance(section, type) and issubclass(section, BaseModel) else settings
        message = f"no such setting. {suggest(path[-1], settings.model_fields)}"
    elif problem["type"] == "missing":
        message = "missing. Add it."
    elif isinstance(given, list) and key[-1:] != ("data",) and key and problem["type"] != "value_error":
        listed = json.dumps(given)[:80]
        message = f"{listed} is not allowed: {problem['msg']}. To search several values, write {{choice: {listed}}}."
    elif problem["type"] == "literal_error":
        valid = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        message = f"{given!r} is not allowed. {suggest(given, valid or [problem['ctx']['expected']])}"
        message += " A number is allowed too." if path[-1:] == ("gpus",) else ""
    elif problem["type"] == "value_error":
        message = f"{problem['ctx']['error']}."
    else:
        wanted = problem["msg"].replace("an object", "a group of KEY: VALUE settings").replace("valid array", "list")
        message = f"{json.dumps(given)[:80]} is not allowed. {wanted.replace('Input', 'It')}."
    return document.error((*key, *path), message)
