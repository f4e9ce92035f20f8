"""A fit as a netCDF file. docs/saving.md describes the format."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path
from typing import Any

import bambi as bmb
import numpy as np
import pandas as pd
import xarray as xr
from pandas.api.types import is_numeric_dtype

from chapter17.engine.sampling import Settings
from chapter17.modelling.building import bambi_model, check_width
from chapter17.modelling.covariance_priors import Decov
from chapter17.modelling.design import Design
from chapter17.modelling.limits import MAX_VALUES
from chapter17.modelling.priors import Priors
from chapter17.modelling.syntax import mentioned, parse
from chapter17.modelling.terms import TRANSFORMATIONS
from chapter17.modelling.user_priors import Choices
from chapter17.reading.files import write_atomically
from chapter17.results.draws import Draws
from chapter17.results.naming import from_dataset

VERSION = 1
_SIGNATURE = b"\x89HDF\r\n\x1a\n"
# Besides its elementwise functions. NumPy also has some that read, write and unpickle files.
_FROM_NUMPY = ["mean", "median", "std", "var", "min", "max", "quantile", "clip", "round", "where"]


def write(fit: Draws, settings: Settings, path: Path) -> None:
    """Write a fit, or leave what is at ``path`` as it was."""
    design, choices = fit.design, fit._priors.choices
    try:
        _check_calls(design.formula, design.table, design.namespace)
    except ValueError as error:
        raise ValueError(f"Cannot save this fit: {error} Compute that term as a column.") from None
    if path.exists() and path.stat().st_size and _format(path) is None:
        raise FileExistsError(f"{path} is there and is not a saved fit. Choose another name.")
    covariance = choices.decov_by_factor(list(design.factors))
    description = {
        "formula": design.formula,
        "priors": {name: _prior_as_json(prior) for name, prior in choices.priors.items()},
        "center_predictors": bool(choices.center_predictors),
        "covariance": {name: asdict(decov) for name, decov in covariance.items() if decov},
        "settings": asdict(settings),
        "seed": fit._seed,
        "columns": [str(name) for name in design.table],
        "labels": {str(k): str(v) for k, v in design.table.attrs.get("labels", {}).items()},
    }
    loadings = xr.Dataset({"loadings": (("sample", "varying", "source"), fit._parameters.loadings)})
    groups = fit._groups() | {"table": _table_as_dataset(design.table), "covariance": loadings}
    tree = xr.DataTree.from_dict(groups)
    tree.attrs["chapter17_format"] = VERSION
    tree.attrs["chapter17_fit"] = json.dumps(description, default=lambda a: np.asarray(a).tolist())
    tree.attrs["chapter17_checksum"] = _checksum(tree)
    write_atomically(path, bytes(tree.to_netcdf(engine="h5netcdf")))


def read(path: Path) -> dict[str, Any]:
    """The fields of the `Fit` in a file."""
    try:
        return _fields(_load(path))
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        cause = error if isinstance(error, ValueError) else f"it is damaged ({error!r})."
        raise ValueError(f"Cannot read {path.name}: {cause}") from None


def _format(path: Path) -> int | None:
    """The version of a saved fit's format, or None for any other file."""
    with path.open("rb") as file:
        if file.read(len(_SIGNATURE)) != _SIGNATURE:
            return None
    with _opened(path) as tree:
        return tree.attrs.get("chapter17_format")


@contextmanager
def _opened(path: Path) -> Iterator[xr.DataTree]:
    try:
        with xr.open_datatree(path, engine="h5netcdf", phony_dims="sort") as tree:
            yield tree
    except (OSError, RuntimeError) as error:
        raise ValueError(f"{path.name} is damaged or incomplete ({error}).") from None


def _load(path: Path) -> xr.DataTree:
    version = _format(path)
    if version is None:
        raise ValueError("it was not written by fit.save.")
    if version != VERSION:
        raise ValueError(f"it has format {version}. Upgrade chapter17, which reads {VERSION}.")
    with _opened(path) as tree:
        if tree.nbytes > 2 * 8 * MAX_VALUES:
            raise ValueError(f"it holds {tree.nbytes / 1e9:.0f} GB, more than any fit.")
        tree.load()
    if _checksum(tree) != tree.attrs["chapter17_checksum"]:
        raise ValueError("it was damaged or changed after it was saved.")
    return tree


def _fields(tree: xr.DataTree) -> dict[str, Any]:
    description = json.loads(tree.attrs["chapter17_fit"])
    formula, settings = description["formula"], Settings(**description["settings"])
    table = _table_from_dataset(tree["table"].dataset, description["columns"])
    table.attrs["labels"] = description["labels"]
    _check_calls(formula, table, {})
    check_width(formula, table)
    choices = Choices(
        priors={name: _prior_from_json(prior) for name, prior in description["priors"].items()},
        center_predictors=description["center_predictors"],
        covariance={name: Decov(**d) for name, d in description["covariance"].items()} or None,
    )
    model = bambi_model(formula, table, choices, {})
    design = Design(model)
    loadings = tree["covariance"].dataset["loadings"].values
    return {
        "model": model,
        "design": design,
        "_priors": Priors(design, choices),
        "_parameters": from_dataset(design, tree["posterior"].dataset, loadings),
        "_chains": settings.chains,
        "_seed": description["seed"],
        "_kind": "posterior",
        "_statistics": {name: v.values for name, v in tree["sample_stats"].data_vars.items()},
        "_settings": settings,
    }


def _check_calls(formula: str, table: pd.DataFrame, own_names: dict[str, Any]) -> None:
    """Refuse a formula that names anything but columns and the documented transformations."""
    elementwise = [name for name, value in vars(np).items() if isinstance(value, np.ufunc)]
    functions = {*TRANSFORMATIONS, *(f"np.{name}" for name in elementwise + _FROM_NUMPY)}
    codings = {"Treatment", "Sum"}
    for name, is_called in sorted(mentioned(parse(formula, table.columns))):
        if name in own_names or name not in codings | (functions if is_called else set(table)):
            raise ValueError(
                f"its formula uses {name!r}, which is no column and none of the transformations "
                "that a saved fit may call."
            )


def _checksum(tree: xr.DataTree) -> str:
    digest = sha256(tree.attrs["chapter17_fit"].encode())
    for group in sorted(tree.children):
        for name, variable in sorted(tree[group].variables.items()):
            values = variable.values
            is_text = values.dtype.kind in "OU"
            digest.update(f"{group}/{name}{variable.attrs.get('ordered', '')}".encode())
            digest.update(json.dumps(values.tolist()).encode() if is_text else values.tobytes())
    return digest.hexdigest()


def _prior_as_json(prior: Any) -> Any:
    if not isinstance(prior, bmb.Prior):
        return prior
    return {"name": prior.name, "args": {k: _prior_as_json(v) for k, v in prior.args.items()}}


def _prior_from_json(value: Any) -> Any:
    if not isinstance(value, dict):
        return np.asarray(value, dtype=float) if isinstance(value, list) else value
    return bmb.Prior(value["name"], **{k: _prior_from_json(v) for k, v in value["args"].items()})


def _table_as_dataset(table: pd.DataFrame) -> xr.Dataset:
    """Numbers as they are, and all else as codes and levels. Column 0 is the index."""
    dataset = xr.Dataset()
    columns = [table.index.to_flat_index().to_series(), *(column for _, column in table.items())]
    for number, column in enumerate(columns):
        name = f"column_{number}"
        if is_numeric_dtype(column):
            values = column.to_numpy(float) if column.hasnans else np.array(column.tolist())
            dataset[name] = "row", values
            continue
        if not (isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered):
            column = column.astype(object).infer_objects().astype("category")  # sorted, as by Bambi
        levels = column.cat.categories
        levels = levels if is_numeric_dtype(levels) else levels.map(str)
        ordered = int(column.cat.ordered or not levels.is_monotonic_increasing)
        dataset[name] = "row", column.cat.codes.to_numpy(), {"ordered": ordered}
        dataset[f"{name}_levels"] = np.array(levels.tolist())
    return dataset


def _table_from_dataset(dataset: xr.Dataset, names: list[str]) -> pd.DataFrame:
    columns: list[Any] = []
    for name in (f"column_{number}" for number in range(1 + len(names))):
        values = dataset[name].values
        if f"{name}_levels" in dataset.variables:
            levels, ordered = dataset[f"{name}_levels"].values, dataset[name].attrs["ordered"]
            labels = pd.Series(levels).reindex(values)  # the code of a blank is -1
            values = pd.Categorical(labels, pd.unique(levels), bool(ordered))
        columns.append(values)
    index, *columns = columns
    return pd.DataFrame(dict(enumerate(columns)), np.asarray(index)).set_axis(names, axis=1)
