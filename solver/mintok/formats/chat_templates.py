"""The fixed text of a chat template: what it writes besides the messages' own words."""

import re
from collections.abc import Iterator

import jinja2
from jinja2 import nodes

# A template usually takes these from the messages.
_SPEAKERS = ("system", "user", "assistant", "tool")
# transformers' own tag, which marks the assistant's words and writes nothing.
_GENERATION_TAG = re.compile(r"(\{%-?\s*(?:end)?)generation(?=\s*-?%\})")


def fixed_texts(template: str) -> list[str]:
    """The speakers' names, and the template's literals from every branch. The template is never run."""
    environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"])
    try:
        return [*_SPEAKERS, *_literals(environment.parse(_GENERATION_TAG.sub(r"\1with", template)))]
    except jinja2.TemplateSyntaxError:
        return [*_SPEAKERS, template]


def _literals(node: nodes.Node) -> Iterator[str]:
    """Those in a condition, a subscript or an error's message are never written."""
    if isinstance(node, nodes.TemplateData):
        yield node.data
    elif isinstance(node, nodes.Const) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, nodes.Call) and getattr(node.node, "name", None) == "raise_exception"):
        for child in node.iter_child_nodes(exclude=("test", "arg")):
            yield from _literals(child)
