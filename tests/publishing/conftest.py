import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect, sync_playwright

from chapter17 import explorers
from chapter17.publishing.handouts import pdf
from tests.publishing.chromium import DESKTOP, resize
from tests.publishing.notebook_parts import code, write


@pytest.fixture(scope="package", autouse=True)
def jupyter_data(tmp_path_factory):
    """Keep the signatures of trusted notebooks out of the user's own store."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_DATA_DIR", str(tmp_path_factory.mktemp("jupyter")))
        yield


@pytest.fixture
def rendered(tmp_path):
    def render(*cells, **options):
        html = write(tmp_path, *cells, **options).read_text(encoding="utf-8")
        return BeautifulSoup(html, "html.parser")

    return render


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)  # patience for a busy machine
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=pdf.find_chromium(), args=pdf.OFFLINE)


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if the page made a request or wrote to the console."""
    context, complaints = browser.new_context(offline=True), []

    def note_request(request):
        if not (request.is_navigation_request() and request.url.startswith("file:")):
            complaints.append(request.url)

    def open_file(path):
        page = context.new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", note_request)
        resize(page, DESKTOP)
        page.goto(path.as_uri())
        expect(page.locator(".explorer:not(.live)")).to_have_count(0)
        return page

    yield open_file
    context.close()
    assert complaints == []


@pytest.fixture(scope="package")
def bundles(slopes_fit):
    """What the three explorers put out: each one's data and metadata."""
    makers = [explorers.pooling, explorers.covariance, explorers.prediction]
    return [make(slopes_fit)._repr_mimebundle_() for make in makers]


@pytest.fixture(scope="package")
def all_three(bundles, tmp_path_factory):
    """A handout with the three explorers."""
    cells = [code("explorer", data) for data, _ in bundles]
    return write(tmp_path_factory.mktemp("explorers"), *cells)
