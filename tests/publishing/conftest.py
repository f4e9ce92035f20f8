import pytest
from bs4 import BeautifulSoup

from tests.publishing.notebook_parts import write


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
