"""Arguments and options that several commands share."""

from typing import Annotated, Any

from typer import Argument, Option

StudyFile = Annotated[str, Argument(metavar="STUDY", help="A study file, or the name of a ready-made study.")]
StudyName = Annotated[str, Argument(metavar="NAME", help="The study's name.")]
ModelName = Annotated[str, Argument(metavar="MODEL", help="A bundle's folder, or a promoted model's name.")]
Data = Annotated[str | None, Option(metavar="SOURCE", help="A folder, a sheet or a built-in name.")]
Out = Annotated[str, Option(metavar="DIR", help="The workspace: a folder, or s3://BUCKET/PREFIX.")]
Sets = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Replace a setting; may be repeated.")]
Address = Annotated[str | None, Option(metavar="RAY", help="Join this Ray cluster: auto, or HOST:PORT.")]
Fresh = Annotated[bool, Option("--fresh", help="Set the existing study aside and start anew.")]
Promote = Annotated[bool, Option("--promote", help="Promote the winner afterwards.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
TrustCode = Annotated[bool, Option("--trust-code", help="Run the Python file that a stranger's bundle holds.")]
Port = Annotated[int, Option(min=1, max=65535, metavar="P", help="The port to listen on.")]
OUT = "runs"


def overrides(assignments: list[str] | None) -> dict[str, Any]:
    from wavesweep.core.document import parse_assignment

    return dict(map(parse_assignment, assignments or []))
