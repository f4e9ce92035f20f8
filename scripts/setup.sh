#!/bin/sh
# Create .venv with uv, Python or conda, whichever is at hand, and install the locked packages.
# PYTHON=/path/to/python chooses the interpreter.
set -eu
cd "$(dirname "$0")/.."

# The Pythons for which every locked package has a wheel: 3.12 to 3.14.
oldest=12
newest=14

has() { command -v "$1" >/dev/null 2>&1; }

suits() {
    "$1" -c "import sys; sys.exit(not (3, $oldest) <= sys.version_info[:2] <= (3, $newest))" \
        >/dev/null 2>&1
}

# Each route leaves a .venv with Python and pip, or nothing.
attempt() {
    echo "Creating .venv: $*"
    "$@" && return
    rm -rf .venv
    return 1
}

with_uv() {
    has "$1" && attempt "$1" venv --seed --no-project --python ">=3.$oldest,<3.$((newest + 1))" .venv
}

with_python() {
    for python in "$@"; do
        suits "$python" && attempt "$python" -m venv .venv && return
    done
    return 1
}

with_conda() {
    # An initialised conda is a shell function, which only these variables lead to.
    for tool in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
        has "$tool" && attempt "$tool" create --yes --quiet --prefix "$PWD/.venv" \
            --override-channels --channel conda-forge "python=3.$newest" pip && return
    done
    return 1
}

# A Python too new for the wheels can still install uv, which fetches one that suits.
with_newer_python() {
    python3 -c "import sys; sys.exit(sys.version_info[:2] <= (3, $newest))" 2>/dev/null &&
        python3 -m pip install --quiet --upgrade --target build/uv "$(grep -o '^uv==[^ ]*' requirements.txt)" &&
        with_uv build/uv/bin/uv
}

create() {
    if [ -n "${PYTHON:-}" ]; then
        with_python "$PYTHON" && return
        echo "PYTHON=$PYTHON is not a Python 3.$oldest to 3.$newest that can create a venv." >&2
        exit 1
    fi
    with_uv uv ||
        with_python python3 python $(seq -f 'python3.%g' $newest -1 $oldest) ||
        with_conda ||
        with_python "${PYENV_ROOT:-$HOME/.pyenv}"/versions/*/bin/python3 ||
        with_newer_python
}

if [ ! -e .venv ]; then
    create || {
        cat >&2 <<END
Could not create .venv. Install any one of these, then run make again:
  - uv: https://docs.astral.sh/uv/
  - conda, mamba or micromamba: https://conda-forge.org/download/
  - Python 3.$oldest to 3.$newest with its venv module (python3-venv on Debian and Ubuntu)
END
        exit 1
    }
elif ! suits .venv/bin/python; then
    echo ".venv holds no working Python 3.$oldest to 3.$newest. Delete it and run make again." >&2
    exit 1
fi

echo "Installing the packages in requirements.txt (a few minutes the first time)"
if has uv; then
    uv pip install --quiet --compile-bytecode --python .venv/bin/python -r requirements.txt -e .
else
    .venv/bin/python -m pip install --quiet -r requirements.txt -e .
fi

# This also does Matplotlib's first font scan, whose notice would land in a notebook's output.
echo "Compiling the sampler"
.venv/bin/python -m chapter17.publishing.warm_up
