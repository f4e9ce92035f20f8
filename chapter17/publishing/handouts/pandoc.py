"""Converting many texts to HTML in one run of Pandoc."""

import json
import subprocess

import pypandoc

# Each text is read on its own, so that an unclosed fence cannot swallow the next one.
_PROGRAM = """
local job = pandoc.json.decode(io.read("a"), false)
local options = {html_math_method = "mathml", wrap_text = "preserve", highlight_method = "none"}
for i, text in ipairs(job.texts) do
  job.texts[i] = pandoc.write(pandoc.read(text, job.format), "html", options)
end
io.write(pandoc.json.encode(job.texts))
"""


def to_html(texts: list[str], source_format: str) -> list[str]:
    """Convert each text from one of Pandoc's input formats."""
    if not texts:
        return []
    job = json.dumps({"format": source_format, "texts": texts})
    command = [pypandoc.get_pandoc_path(), "lua", "-e", _PROGRAM]
    run = subprocess.run(command, input=job.encode(), capture_output=True, check=True)
    return json.loads(run.stdout)
