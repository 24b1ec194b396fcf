import re

from support import ROOT

PATHS = {path.stem: path for path in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]}
PAGES = {page: path.read_text(encoding="utf-8") for page, path in PATHS.items()}


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = PATHS[page].parent / (path or f"{page}.md")
            assert target.exists(), (page, path)
            headings = re.findall(r"(?m)^#+ (.*)", PAGES.get(target.stem, ""))
            assert anchor in ["", *(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings)]
