"""A MkDocs hook that turns each equation into MathML, which browsers draw without any script."""

import html
import re

from latex2mathml.converter import convert
from mkdocs.exceptions import PluginError

# What pymdownx.arithmatex leaves: \( ... \) in a span, and \[ ... \] in a div.
_EQUATION = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)
# The converter sets no space around a logarithm, so that ln LR would read as one word.
_LOGARITHM = re.compile(r"<mi>ln</mi>|<msub><mi>log</mi>.*?</msub>")
_THIN_SPACE = '<mspace width="0.17em"></mspace>'


def on_page_content(content: str, **_: object) -> str:
    """Return a page's HTML with its equations in MathML."""
    return _EQUATION.sub(_mathml, content)


def _mathml(equation: re.Match[str]) -> str:
    latex = html.unescape(equation[2])
    mathml: str = convert(latex, display="block" if equation[1] == "div" else "inline")
    if "\\" in mathml:  # an unknown command is passed through as it stands
        raise PluginError(f"This equation has a command that cannot be drawn: {latex}")
    return _LOGARITHM.sub(rf"{_THIN_SPACE}\g<0>{_THIN_SPACE}", mathml)
