"""nbdev processors that prepare a copy of each notebook for Quarto. None runs any of its code."""

import ast
import os
import re
from pathlib import Path
from typing import Any

import plotly.io
from fastcore.nbio import mk_cell
from nbdev.config import get_config
from nbdev.process import Processor
from plotly.offline import get_plotlyjs

from .downloads import offers
from .tidy import CAPTION, NAVIGATION, fold_title, only_imports

PLOTLY = "application/vnd.plotly.v1+json"


class FromJupyterLab(Processor):
    """Turn what `tidy` writes for JupyterLab into what Quarto reads, and offer the downloads."""

    def cell(self, cell: Any) -> None:
        if cell.cell_type == "markdown":
            links = offers(Path(self.nb.path_))
            if cell.source.startswith(NAVIGATION):
                cell.source = f"::: {{.offers}}\n{links}\n:::"
            cell.source = cell.source.replace("<!-- downloads -->", f"[{links}]{{.site-only}}")
            return
        if title := fold_title(cell.source):
            cell.source = cell.source.partition("\n")[2]
            _fold(cell, "true", title)
            cell.set_source(cell.source)  # nbdev reads the directives again
            cell.directives_ = cell.directives
            cell.remove_directives(quarto=True)
        if "outputs" in cell:
            cell["outputs"] = [output for output in cell.outputs if not _is_for_jupyterlab(output)]


class FoldCode(Processor):
    """Fold imports, and show exported cells under the name of their module."""

    module = ""
    last_fold: Any = None  # the summary and the cell, if the cell before this one was folded away

    def cell(self, cell: Any) -> None:
        directives, previous, self.last_fold = cell.directives_, self.last_fold, None
        if cell.cell_type != "code" or "code-fold" in directives or "echo" in directives:
            return
        if "default_exp" in directives:
            self.module = f"knn_tutorial.{directives['default_exp']}".removesuffix(".__init__")
        if directives.keys() & {"default_exp", "hide"}:
            cell.source = None
        elif only_imports(cell.source):
            self._fold_away(cell, "Imports", previous)
        elif directives.keys() & {"export", "exports", "exporti"}:
            _fold(cell, "show", f"Exported to {self.module}")

    def _fold_away(self, cell: Any, summary: str, previous: Any) -> None:
        """Consecutive cells with the same summary share one fold."""
        if previous and previous[0] == summary and not cell.outputs:
            previous[1].source, cell.source = f"{previous[1].source}\n\n\n{_split(cell.source)[1]}", None
            self.last_fold = previous
        else:
            _fold(cell, "true", summary)
            self.last_fold = summary, cell


class ExampleImports(Processor):
    """On an API page, move each import from the top to the examples that use it."""

    def begin(self) -> None:
        self.imports: list[ast.Import | ast.ImportFrom] = []

    def cell(self, cell: Any) -> None:
        if Path(self.nb.path_).parent.name != "api" or cell.cell_type != "code" or _is_prose(cell):
            return
        directives, code = _split(cell.source)
        tree = ast.parse(code)
        if only_imports(code):
            self.imports += [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
            cell.source = None
            return
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        if lines := [line for statement in self.imports if (line := _importing(used, statement))]:
            cell.source = directives + "\n".join(lines) + f"\n\n{code}"


class LiftProse(Processor):
    """Make generated Markdown part of the page, so that its headings reach the table of contents."""

    def end(self) -> None:
        for index, cell in enumerate(self.nb.cells):
            if _is_prose(cell):
                texts = ["".join(output["data"]["text/markdown"]) for output in cell.outputs]
                self.nb.cells[index] = mk_cell("\n\n".join(texts), "markdown")


class EmbedOutputs(Processor):
    """Turn tables and Plotly figures into raw HTML that needs no network.

    Quarto loads jQuery and RequireJS from the web on any page that has an HTML output, but not for HTML
    inside a Markdown output. Plotly's script comes from the installed package, once for the whole site.
    """

    n_figures = 0

    def cell(self, cell: Any) -> None:
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if PLOTLY in data:
                markdown = self._figure(data[PLOTLY], cell.directives_)
            elif "text/html" in data:
                markdown = _raw("".join(data["text/html"]))
            else:
                continue
            output["data"] = {"text/markdown": markdown}

    def _figure(self, figure: dict[str, Any], directives: dict[str, str]) -> str:
        self.n_figures += 1
        layout = figure["layout"]
        layout["meta"] = {"controls": _take_controls(layout)}
        layout["dragmode"] = False  # a swipe scrolls the page, and does not zoom
        layout["margin"] = {"b": 50, **layout.get("margin", {})}
        html = plotly.io.to_html(
            figure,
            config={"displayModeBar": False, "responsive": True, "showAxisDragHandles": False},
            include_plotlyjs=self._bundle_script() if self.n_figures == 1 else False,
            full_html=False,
            auto_play=False,
            validate=False,
            default_height=450,
            div_id=f"moving-figure-{self.n_figures}",
        )
        label = re.sub(r'^["\']|["\']$', "", directives.get("fig-alt", "")).replace('"', "'")
        return f'::: {{.moving role="group" aria-label="{label}"}}\n{_raw(html)}\n:::'

    def _bundle_script(self) -> str:
        """Put Plotly's script in the site, and return its address from this page."""
        config = get_config()
        (config.config_path / "_proc" / "plotly.min.js").write_text(get_plotlyjs(), encoding="utf-8")
        return os.path.relpath(config.nbs_path / "plotly.min.js", os.path.dirname(self.nb.path_))


def _take_controls(layout: dict[str, Any]) -> list[dict[str, Any]]:
    """Remove a figure's sliders and menus, and describe them for the site's script to rebuild as inputs."""
    return [
        {
            "isSlider": "steps" in control,
            "steps": control.get("steps") or control["buttons"],
            "active": control.get("active", 0),
            "prefix": control.get("currentvalue", {}).get("prefix", ""),
            "suffix": control.get("currentvalue", {}).get("suffix", ""),
        }
        for control in [*layout.pop("updatemenus", []), *layout.pop("sliders", [])]
    ]


def _is_for_jupyterlab(output: Any) -> bool:
    text = "".join(output.get("text") or output.get("data", {}).get("text/markdown", ""))
    return text.startswith((CAPTION, "Not attempted yet."))


def _is_prose(cell: Any) -> bool:
    return cell.cell_type == "code" and "#| output: asis" in cell.source


def _importing(names: set[str], statement: ast.Import | ast.ImportFrom) -> str:
    """As much of an import as defines any of these names."""
    aliases = [alias for alias in statement.names if (alias.asname or alias.name).split(".")[0] in names]
    start = f"from {statement.module} import " if isinstance(statement, ast.ImportFrom) else "import "
    return start + ", ".join(map(ast.unparse, aliases)) if aliases else ""


def _split(source: str) -> tuple[str, str]:
    """A cell's `#|` lines, and its code."""
    code = re.sub(r"\A(#\|.*\n)+", "", source)
    return source.removesuffix(code), code


def _raw(html: str) -> str:
    return f"```{{=html}}\n{html}\n```"


def _fold(cell: Any, state: str, summary: str) -> None:
    cell.source = f'#| code-fold: {state}\n#| code-summary: "{summary}"\n{cell.source}'
