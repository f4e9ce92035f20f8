import pytest


@pytest.fixture(scope="package", autouse=True)
def jupyter_data(tmp_path_factory):
    """Keep the signatures of trusted notebooks out of the user's own store."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_DATA_DIR", str(tmp_path_factory.mktemp("jupyter")))
        yield
