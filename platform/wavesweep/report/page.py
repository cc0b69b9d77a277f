"""`report.html`: one file that needs nothing else."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from wavesweep.core.folder import Folder
from wavesweep.evaluation.summary import Summary
from wavesweep.report import data_wording, tables, wording
from wavesweep.report.decision_plots import decision_plots
from wavesweep.report.filter_plots import best_firwin, filter_plots
from wavesweep.report.kernel_plots import kernel_plots
from wavesweep.report.search_plots import search_plots
from wavesweep.report.winner_plots import winner_plots

REPORT_FILE = "report.html"
MOST_CLASSES_IN_MATRIX = 60


def write_report(summary: Summary, folder: Folder) -> None:
    templates = Environment(
        loader=PackageLoader("wavesweep.report", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    best, classes = summary.best, summary.data.classes
    assessed = (best.test or best.validation_detail) if best else None
    firwin_trial, firwin_bundle = best_firwin(summary, folder)
    page = templates.get_template("page.html.jinja").render(
        summary=summary,
        tables=tables,
        wording=wording,
        data_wording=data_wording,
        assessed=assessed,
        show_matrix=len(classes) <= MOST_CLASSES_IN_MATRIX,
        left_out=list(dict.fromkeys(reason for trial in summary.trials for reason in trial.left_out)),
        search_plots=search_plots(summary),
        firwin_trial=firwin_trial,
        filter_plots=filter_plots(firwin_bundle) if firwin_bundle else [],
        kernel_plots=kernel_plots(summary, folder),
        decision_plots=decision_plots(assessed) if assessed else [],
        winner_plots=winner_plots(best, classes, folder) if best else [],
    )
    folder.write(REPORT_FILE, page)
