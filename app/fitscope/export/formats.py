"""Exporting a project, in the format that a file's suffix names. Each format imports only what it needs."""

from pathlib import Path

from fitscope.export.on_gui import OnGui, directly
from fitscope.export.tables import save_table, suffix_among
from fitscope.project.atomic import replacing
from fitscope.project.file import Project

FORMATS = (".html", ".pdf", ".xlsx", ".py", ".csv")


def export(project: Project, path: str | Path, on_gui: OnGui = directly) -> None:
    suffix = suffix_among(FORMATS, path, "An export")
    project.state.source.protect(path)
    match suffix:
        case ".csv":
            from fitscope.export.predictions import training_table

            save_table(training_table(project), path)
        case ".py":
            from fitscope.export.script import save_script

            save_script(project, Path(path))
        case ".xlsx":
            from fitscope.export.workbook import write_workbook

            with replacing(path) as file:
                write_workbook(project, file)
        case _:
            from fitscope.export import figures, report

            figures.require_application()
            with replacing(path) as file:
                (report.write_pdf if suffix == ".pdf" else report.write_html)(project, file, on_gui)
