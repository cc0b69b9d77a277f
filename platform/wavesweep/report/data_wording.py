"""A study's data in plain words, for `check`, a study's start and the report."""

from wavesweep.evaluation.data_summary import DataSummary
from wavesweep.evaluation.summary import SYNTHETIC_NOTICE
from wavesweep.report.wording import counted, some_of

FILES_NAMED = 10
NOUNS = {"sound": ("recording", "speaker", "files"), "text": ("post", "author", "rows")}


def data_sentences(data: DataSummary) -> list[str]:
    return [*description(data), *data.warnings, *file_lines(data, FILES_NAMED)]


def description(data: DataSummary) -> list[str]:
    total = data.train + data.validation + data.test
    split = f"{data.train:,} train, {data.validation:,} validate and {data.test:,} test"
    if data.folds:
        split = f"{data.train + data.validation:,} are cross-validated in {data.folds} folds and {data.test:,} test"
    if data.test_folds:
        split = f"each is tested once, in {data.test_folds} test folds. In the first, {split}"
    item, maker, holders = NOUNS[data.input]
    speakers = f" by {counted(data.speakers, maker)}" if data.speakers else ""
    sentences = [f"{data.source}: {counted(total, item)} of {len(data.classes)} classes{speakers}; {split}."]
    sentences += [SYNTHETIC_NOTICE] * data.synthetic + data.notes + [_framing(data)]
    if data.copies:
        files = sum(len(each.files) for each in data.copies)
        dropped = f" The given split had copies on two sides, so {data.dropped_copies:,} dropped out." * bool(
            data.dropped_copies
        )
        sentences.append(
            f"{files:,} {holders} are copies of {counted(len(data.copies), item)}. Copies stay on one side.{dropped}"
        )
    return sentences


def _framing(data: DataSummary) -> str:
    longer = {
        "event": "a longer recording is judged where its event is",
        "continuous": f"a longer recording is judged by the {data.pooling} over all its windows",
    }
    chosen = f" Chosen from the data: {', '.join(f'data.{name}' for name in data.chosen)}." * bool(data.chosen)
    if data.input == "text":
        return f"The model reads {data.seconds:g} bytes at once; a longer post gets the {data.pooling} score.{chosen}"
    return (
        f"The model reads {data.seconds:g}-second windows at {data.sample_rate:,} Hz, and {longer[data.sound]}.{chosen}"
    )


def measurements(data: DataSummary) -> list[str]:
    if data.input == "text":
        return ["Lengths: {0:,.0f} to {2:,.0f} bytes, with a median of {1:,.0f}.".format(*data.durations)]
    shortest, median, longest = (f"{seconds:.2f}" for seconds in data.durations)
    sentences = [
        f"Durations: {shortest} to {longest} seconds, with a median of {median}.",
        f"Rates: {some_of([f'{rate:,} Hz ({count:,})' for rate, count in data.rates.items()], FILES_NAMED)}.",
        f"Formats: {some_of([f'{name} ({count:,})' for name, count in data.formats.items()], FILES_NAMED)}.",
    ]
    if (shortcut := data.shortcut) and not shortcut.does_well:
        sentences.append(
            f"Duration, rate, format and loudness alone give {shortcut.balanced_accuracy:.1%} balanced accuracy, "
            f"where chance is {shortcut.chance:.1%}."
        )
    return sentences


def warnings(data: DataSummary) -> list[str]:
    sentences = []
    if data.without_speaker and data.input == "sound":
        hint = f" The file names seem to carry one: try --set 'data.pattern={data.suggested_pattern}'."
        sentences.append(
            f"No speaker is named for {counted(data.without_speaker, 'recording')}, so one voice may be on both sides "
            f"of a split, and the score may not hold for new speakers.{hint * bool(data.suggested_pattern)}"
        )
    if shared := data.speakers_on_two_sides:
        sentences.append(
            f"The given split has {counted(len(shared), 'speaker')} on more than one side ({some_of(shared)}), so the "
            "score may not hold for new speakers."
        )
    if (shortcut := data.shortcut) and shortcut.does_well:
        sentences.append(
            "The labels can be guessed from how the files were recorded: duration, rate, format and loudness alone "
            f"give {shortcut.balanced_accuracy:.1%} balanced accuracy, where chance is {shortcut.chance:.1%}. The "
            f"strongest clue is {shortcut.strongest_clue}."
        )
    if unscored := data.unscored_classes:
        sentences.append(
            f"Too few recordings or speakers to be in every split, so not fully scored: "
            f"{some_of(list(map(repr, unscored)), FILES_NAMED)}. Add recordings of them by other speakers."
        )
    return sentences


def file_lines(data: DataSummary, most: int) -> list[str]:
    """Copies whose labels disagree, and skipped files."""
    disputes = [
        "Copies whose labels disagree: "
        + some_of([f"{file} ({label})" for label, file in dict(zip(each.labels, each.files, strict=True)).items()])
        for each in data.copies
        if each.disagree
    ]
    lines = []
    for kind in (disputes, [f"Skipped {each.file}: {each.reason}" for each in data.skipped]):
        lines += kind[:most] + [f"And {len(kind) - most:,} more: see summary.json or check --json."] * (
            len(kind) > most
        )
    return lines
